// Lists a kernel's problems, and chooses which of very many to measure.
#pragma once

#include <warptune/detail/formats/sizes_csv.hpp>
#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// Up to so many sizes in braces, each is searched alone.
inline constexpr std::size_t most_searched_alone = 256;

inline timed_size weighed_sizes(const problem_summary& problem) {
  return {problem.sizes, problem.facts.weight * (problem.facts.counts_calls ? problem.bulk : 1)};
}

/// A slip in a `key:` cell would otherwise leave a member untuned without a word.
inline void warn_of_unknown_members(const std::string& file, const sizes_csv& reader) {
  static std::set<std::pair<std::string, kernel_id>> checked;  // every member of a family reads the same rows
  for (const auto& [listed, sizes] : reader.other_members()) {
    const auto has_them = [&wanted = listed](const registered_kernel& each) {
      return each.name == wanted.name() && id_of(each).has_keys(wanted.keys());
    };
    if (checked.emplace(file, listed).second && std::ranges::none_of(registered_kernels(), has_them))
      warn(printable(fmt::format("{}: passed over the rows of {}, which is no member of the family", file, listed)));
  }
}

class problem_list {
 public:
  /// Inputs are hashed at once only while the list is one that may be searched whole.
  problem_list(const kernel_view& kernel, bool hashed) : kernel_(&kernel), hashed_(hashed) {}

  std::vector<problem_summary> all;
  bool open_ended = false;  // it comes from a range, a file or a run-time list
  bool lacks_rows = false;  // its file has rows only for other members of the family, so it is not tuned

  /// With `adds_up`, a size that comes again gains weight. A range on a log scale repeats its small sizes often.
  void add(const description& problem, double weight = 1, bool counts_calls = false, bool adds_up = false) {
    const auto [place, is_new] = places_.try_emplace(size_values(problem), all.size());
    if (!all.empty() && !std::ranges::equal(all.front().facts.sizes, problem.sizes, {}, &field::name, &size_spec::name))
      refuse("{}: every problem must declare the same sizes in the same order", kernel_->name());
    if (!is_new && adds_up) {
      all[place->second].listed_weight += weight;
      all[place->second].facts.weight += weight * problem.weight;
    }
    if (!is_new) return;
    if (all.size() == most_problems) refuse("{} has more than {} problems", kernel_->name(), grouped(most_problems));
    problem_summary& made =
        all.emplace_back(summarize(*kernel_, problem, hashed_ && !open_ended && all.size() < most_searched_alone));
    made.listed_weight = weight;
    made.facts.weight *= weight;
    made.facts.counts_calls = counts_calls;
  }

  /// Whether one search serves all its sizes.
  bool is_table(bool asked) const {
    return all.size() > few_sizes && (asked || open_ended || all.size() > most_searched_alone);
  }

  /// The problems to measure, with their inputs hashed: all, or for a table up to `most` in their `spread_order`.
  std::vector<problem_summary> sample(bool asked, std::size_t most) {
    std::vector<std::size_t> places(all.size());
    std::iota(places.begin(), places.end(), 0);
    if (is_table(asked)) places = spread(most);
    std::vector<problem_summary> chosen;
    for (const std::size_t each : places) {
      if (hashed_ && !all[each].hashed) hash_inputs(*kernel_, describe(*kernel_, all[each].sizes), all[each]);
      chosen.push_back(all[each]);
    }
    return chosen;
  }

 private:
  /// A problem at which the default config is not valid has nothing to be checked against.
  std::vector<std::size_t> spread(std::size_t most) const {
    std::vector<std::size_t> places;
    std::vector<timed_size> sizes;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].tunable) continue;
      places.push_back(i);
      sizes.push_back(weighed_sizes(all[i]));
    }
    if (places.empty()) return {0};
    std::vector<std::size_t> order = spread_order(sizes, most, kernel_->id());
    for (std::size_t& each : order) each = places[each];
    return order;
  }

  const kernel_view* kernel_;
  bool hashed_;
  std::map<size_row, std::size_t> places_;
};

inline problem_list declared_problems(const kernel_view& kernel, bool hashed = true) {
  problem_list list(kernel, hashed);
  std::vector<std::size_t> picks;
  do {
    size_choice choice{{}, picks, {}};
    const description problem = run_body(kernel, choice);
    list.open_ended = list.open_ended || choice.open_ended;
    list.lacks_rows = list.lacks_rows || choice.lacks_rows;
    list.add(problem, choice.weight, choice.counts_calls, choice.open_ended);
    picks.resize(choice.lengths.size());
    while (!picks.empty() && ++picks.back() == choice.lengths[picks.size() - 1]) picks.pop_back();
  } while (!picks.empty());
  return list;
}

}  // namespace warptune::detail
