// The order in which a run searches its kernels, and what each search may spend.
#pragma once

#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/search/choose.hpp>
#include <warptune/detail/tuning/run_options.hpp>

namespace warptune::detail {

struct kernel_turn {
  const kernel_entry* entry = nullptr;
  table_budget budget = {};  // if it is searched as a table
  double time_shares = 0;    // a size that is searched alone has one

  /// An earlier turn only searches.
  bool is_last() const { return budget.part == 1; }
};

/// `members` are one family's tables, or a kernel's only one. They have as much of the time as the sizes that could be
/// searched alone with their usual measurements.
inline void add_table_turns(std::vector<kernel_turn>& turns, std::span<const kernel_entry* const> members,
                            const run_options& options) {
  const std::size_t count = members.size();
  if (count > 1 && options.search.measurements > 0) options.search.for_table(0, count).require_enough_for(count);
  const double shares =
      static_cast<double>(table_budget::usual_for(count)) / static_cast<double>(default_budget * count);
  const bool only_settles = options.validate_only || options.confirm_only;
  double done = 0;
  for (const double part : passes_for(only_settles ? 1 : count)) {
    for (std::size_t place = 0; place < count; ++place) {
      table_budget budget = options.search.for_table(members[place]->problems.size(), count).of_member(place, count);
      budget.part = part;
      turns.push_back({.entry = members[place], .budget = budget, .time_shares = (part - done) * shares});
    }
    done = part;
  }
}

/// A family's members follow each other among the `selected`.
inline std::vector<kernel_turn> turns_of(const std::vector<const kernel_entry*>& selected, const run_options& options) {
  std::vector<kernel_turn> turns;
  std::vector<const kernel_entry*> tables;
  for (auto each = selected.begin(); each != selected.end(); ++each) {
    const kernel_entry& entry = **each;
    if (entry.is_table) {
      tables.push_back(&entry);
    } else {
      turns.push_back({.entry = &entry, .time_shares = static_cast<double>(entry.problems.size())});
    }
    const auto next = std::next(each);
    const bool ends_family = next == selected.end() || (*next)->schema.kernel.name() != entry.schema.kernel.name();
    if (ends_family && !tables.empty()) {
      add_table_turns(turns, tables, options);
      tables.clear();
    }
  }
  return turns;
}

}  // namespace warptune::detail
