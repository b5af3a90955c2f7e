// The fallback of a family's member that is not tuned: the table of a member whose types have the same sizes.
#pragma once

#include <warptune/detail/table/build.hpp>
#include <warptune/detail/table/lending.hpp>
#include <warptune/detail/table/nearness.hpp>

namespace warptune::detail {

/// The table without its times and validations, which say nothing about another member.
inline kernel_table without_evidence(kernel_table table) {
  for (table_config& each : table.configs) each.validated.reset();
  for (device_table& device : table.devices) {
    device.on_record = true;
    for (table_entry& each : device.entries) {
      each.chosen = untimed_contender(each.chosen.config);
      each.baseline = {};
      each.validated = {};
      each.state = freshness::current;
      each.marks = {"borrowed"};
      if (each.is_reserve) each.marks.emplace_back("reserve");
    }
  }
  return table;
}

/// Gives an untuned member the rows of another, as far as it may use their configs.
class table_borrower {
 public:
  table_borrower(const record_set& records, const kernel_table& own, const kernel_table& lender)
      : own_(&own), lender_(&lender), made_(own) {
    for (const fields& each : own.schema.admitted) usable_.insert(fields_key(each));
    const config_resolver resolve = resolver_of(own.schema);
    for (const fault& each : open_faults(records, own.schema, resolve)) usable_.erase(fields_key(each.config));
    for (const measurement& each : records.measurements) {
      if (each.result.state != status::compile_error || each.where.kernel != own.schema.kernel) continue;
      usable_.erase(fields_key(each.config));
    }
  }

  /// Nothing if no row is left.
  std::optional<kernel_table> run() && {
    made_.configs.resize(1);
    add_configs();
    for (const device_table& each : lender_->devices) add_device(each);
    if (made_.devices.empty()) return std::nullopt;
    for (std::size_t& each : made_.fallbacks) each = place_for(own_->configs[each]);
    made_.lender = lender_->schema.kernel;
    return without_evidence(std::move(made_));
  }

 private:
  std::size_t place_for(const table_config& config) {
    const std::size_t place = add_config(made_, untimed_contender(config.values, config.only_on));
    if (config.only_on.empty()) made_.configs[place].only_on.clear();
    return place;
  }

  /// Adds the configs that the member may use. They keep the lender's order, so that a member which can use them all
  /// has the very same table.
  void add_configs() {
    std::set<std::size_t> in_rows;
    for (const device_table& device : lender_->devices) {
      for (const table_entry& each : device.entries) in_rows.insert(each.config);
    }
    for (const std::size_t each : in_rows) {
      const table_config& config = lender_->configs[each];
      if (config.fault.empty() && usable_.contains(fields_key(config.values))) places_[each] = place_for(config);
    }
  }

  void add_device(const device_table& lent) {
    device_table device = lent;
    std::erase_if(device.entries, [this](const table_entry& each) { return !places_.contains(each.config); });
    if (std::ranges::all_of(device.entries, &table_entry::is_reserve)) return;
    if (device.learned) renumber_rule(*device.learned, lent, device.entries);
    for (table_entry& each : device.entries) each.config = places_.at(each.config);
    device.reaches.clear();
    for (const auto& [config, reach] : lent.reaches) {
      const auto place = places_.find(config);
      if (place != places_.end() && place->second != 0) device.reaches.emplace(place->second, reach);
    }
    made_.devices.push_back(std::move(device));
  }

  /// Makes a learned table refer to the `kept` rows. The nearest of those takes over the sizes of one that is not.
  void renumber_rule(learned_table& learned, const device_table& lent, const std::vector<table_entry>& kept) const {
    WARPTUNE_ASSERT(!kept.empty(), "a borrowed table keeps at least one row");
    const auto row_for = [&](std::size_t old_row) {
      const table_entry& old = lent.entries[old_row];
      const auto rank = [&](const table_entry& each) {
        return std::tuple(each.is_reserve, each.config != old.config,
                          size_distance(made_.schema, each.sizes, old.sizes));
      };
      return static_cast<std::size_t>(std::ranges::min_element(kept, {}, rank) - kept.begin());
    };
    for (rule_node& each : learned.rule) {
      if (each.is_leaf()) each.config = row_for(each.config);
    }
    for (served_size& each : learned.exceptions) each.member = row_for(each.member);
    for (served_size& each : learned.tuned) each.member = row_for(each.member);
    std::vector<table_member> members;
    for (std::size_t i = 0; i < learned.members.size(); ++i) {
      if (places_.contains(lent.entries[i].config)) members.push_back(learned.members[i]);
    }
    learned.members = std::move(members);
  }

  const kernel_table* own_;
  const kernel_table* lender_;
  kernel_table made_;
  std::set<std::string> usable_;               // by their keys
  std::map<std::size_t, std::size_t> places_;  // of the lender's configs in the new table
};

inline bool has_own_rows(const kernel_table& table) { return !table.devices.empty() && !table.lender; }

/// Gives each untuned member among `tables` its fallback.
inline void lend_tables(const record_set& records, std::vector<kernel_table>& tables) {
  for (kernel_table& own : tables) {
    if (own.pinned || !own.devices.empty() || own.schema.admitted.empty()) continue;
    std::vector<const kernel_table*> lenders;
    for (const kernel_table& each : tables) {
      if (has_own_rows(each) && may_borrow(own.schema, each.schema)) lenders.push_back(&each);
    }
    std::ranges::sort(lenders, {}, [&](const kernel_table* each) {
      return std::pair(unlike_types(own.schema, each->schema), each->schema.kernel);
    });
    for (const kernel_table* each : lenders) {
      std::optional<kernel_table> borrowed = table_borrower(records, own, *each).run();
      if (!borrowed) continue;
      own = std::move(*borrowed);
      break;
    }
  }
}

}  // namespace warptune::detail
