// Why a device gets another config at some sizes, as a code for programs and a sentence for people.
#pragma once

#include <warptune/detail/diff/device_results.hpp>
#include <warptune/detail/diff/given_config.hpp>

namespace warptune::detail {

/// docs/diff.md lists the codes.
struct change_reason {
  std::string code;
  std::string text;

  friend auto operator<=>(const change_reason&, const change_reason&) = default;
};

/// The sentences name no size of the look-up, so that ranges with one cause can be listed together.
class reason_finder {
 public:
  /// Both sides have the kernel, and give different configs at these sizes.
  reason_finder(const device_sides& sides, const size_row& sizes)
      : sides_(&sides),
        sizes_(&sizes),
        before_(*sides.before, sides.device, sizes),
        after_(*sides.after, sides.device, sizes) {}

  /// What ruled a config out comes before what put another in its place.
  change_reason find() const {
    for (const auto step :
         {&reason_finder::of_pins, &reason_finder::of_heuristic, &reason_finder::of_kernel, &reason_finder::of_faults,
          &reason_finder::of_borrowing, &reason_finder::of_validation, &reason_finder::of_devices,
          &reason_finder::of_departures, &reason_finder::of_bounds, &reason_finder::of_sizes}) {
      if (found_reason found = (this->*step)()) return std::move(*found);
    }
    return of_timings();
  }

 private:
  using found_reason = std::optional<change_reason>;

  struct side_answer {
    side_answer(const kernel_version& side, const device_info& device, const size_row& sizes)
        : version(&side),
          table(&side.table),
          found(look_up_beside(nullptr, side.table, device, sizes)),
          served(served_by(side.table, found)),
          config(served.values),
          own(own_table(side.table, device)) {}

    const rejected_config* rejection_of(const fields& other) const {
      const auto rejected = std::ranges::find_if(found.rejected, [&](const rejected_config& each) {
        return is_same_config(table->configs[each.config].values, other);
      });
      return rejected != found.rejected.end() ? &*rejected : nullptr;
    }

    /// The default config serves despite a fault.
    const fault* fault_against(const fields& other) const {
      const auto fault = version->faults.find(fields_key(other));
      if (fault == version->faults.end() || is_same_config(other, table->configs.front().values)) return nullptr;
      return &fault->second;
    }

    const kernel_version* version;
    const kernel_table* table;
    looked_up found;
    given_config served;
    fields config;  // empty if the heuristic serves
    const device_table* own;
  };

  static change_reason reason(std::string code, std::string text) { return {std::move(code), std::move(text)}; }

  static std::string because(const outcome& result) { return result.reason.empty() ? "" : ": " + result.reason; }

  bool has_heuristic_side() const { return before_.served.is_heuristics() || after_.served.is_heuristics(); }

  found_reason of_pins() const {
    if (after_.table->pinned) return reason("pinned", "the config is pinned");
    if (before_.table->pinned) return reason("unpinned", "the config is no longer pinned");
    return std::nullopt;
  }

  /// The declaration explains all but a change from one of the table's configs to another.
  found_reason of_heuristic() const {
    if (!has_heuristic_side() && !is_same_config(before_.config, after_.config)) return std::nullopt;
    if (!has_heuristic(*before_.table)) return reason("heuristic_added", "the kernel now has a heuristic");
    if (!has_heuristic(*after_.table)) return reason("heuristic_removed", "the kernel no longer has a heuristic");
    if (heuristic_of(*before_.table).key() != heuristic_of(*after_.table).key())
      return reason("heuristic_changed", "another function is the heuristic");
    if (before_.served.beaten.empty() || after_.served.beaten.empty()) return std::nullopt;
    return reason("heuristic_changed", "the config has beaten another of the heuristic's configs");
  }

  found_reason of_kernel() const {
    if (has_heuristic_side()) return std::nullopt;
    const auto is_kept = [&](const field& each) { return find_field(after_.config, each.name) != nullptr; };
    const bool has_other_parameters =
        before_.config.size() != after_.config.size() || !std::ranges::all_of(before_.config, is_kept);
    if (has_other_parameters && alternative_in(before_.config) == alternative_in(after_.config))
      return reason("parameters_changed", "the kernel has other parameters");
    if (before_.found.from == nullptr && after_.found.from == nullptr)
      return reason("default_changed", "the default config changed");
    if (after_.version->records != nullptr && !resolver_of(after_.table->schema)(before_.config))
      return reason("left_space", "the old config is no longer in the space");
    return std::nullopt;
  }

  found_reason of_faults() const {
    if (const fault* found = after_.fault_against(before_.config)) {
      const std::string what =
          fmt::format("on {}, {}{}", device_text(found->where.device), fault_text(*found), because(found->result));
      if (found->is_of_validation) return reason("failed_validation", "the old config failed validation " + what);
      return reason("fault", "the old config was found at fault " + what);
    }
    if (after_.version->records != nullptr && before_.fault_against(after_.config) != nullptr)
      return reason("fault_cleared", "the new config's fault was cleared");
    return std::nullopt;
  }

  /// A borrowed table has no times of its own that could explain a change.
  found_reason of_borrowing() const {
    if (const std::optional<kernel_id>& lender = after_.table->lender)
      return reason("borrowed", "the member is not tuned, and borrows the table of " + lender->text());
    if (const std::optional<kernel_id>& lender = before_.table->lender)
      return reason("no_longer_borrowed", "the member no longer borrows the table of " + lender->text());
    return std::nullopt;
  }

  found_reason of_validation() const {
    const auto proposal_of = [&](const side_answer& side) {
      const std::optional<kernel_table>& table = side.version->proposed;
      return table ? served_at(*table, sides_->device, *sizes_) : side.served;
    };
    if (const given_config wanted = proposal_of(after_); wanted.key() != after_.served.key())
      return reason("awaits_validation", served_text(wanted) + " would serve, and awaits validation");
    if (proposal_of(before_).key() == after_.served.key())
      return reason("validated", "the new config has passed validation");
    return std::nullopt;
  }

  /// An untuned device follows the tuned one that serves it.
  found_reason of_devices() const {
    if (before_.own == nullptr && after_.own != nullptr) return reason("new_device", "the device is newly tuned");
    if (before_.own != nullptr && after_.own == nullptr)
      return reason("retired_device", "the table no longer has the device");
    const device_table* old_source = before_.found.from;
    const device_table* new_source = after_.found.from;
    if (new_source != nullptr && own_table(*before_.table, new_source->device) == nullptr)
      return reason("new_device", device_text(new_source->device) + " is newly tuned, and serves this device");
    if (old_source != nullptr && own_table(*after_.table, old_source->device) == nullptr)
      return reason("retired_device", "the table no longer has " + device_text(old_source->device));
    return std::nullopt;
  }

  /// Bounds explain a departure that one side has tried and could not run.
  found_reason of_departures() const {
    if (after_.served.is_heuristics() && after_.found.rejected.empty())
      return reason("heuristic_stays", "no gain over the heuristic is supported at these sizes");
    if (before_.served.is_heuristics() && before_.rejection_of(after_.config) == nullptr)
      return reason("departs", "the table now departs from the heuristic at these sizes");
    return std::nullopt;
  }

  found_reason of_bounds() const {
    if (const rejected_config* rejected = after_.rejection_of(before_.config)) {
      if (rejected->why == rejection::other_architectures)
        return reason("cannot_launch", "the old config does not compile for this architecture");
      if (rejected->from->reaches.at(rejected->config).basis == reach_basis::launched)
        return reason("cannot_launch",
                      "the old config has no bounds with this code, and has not launched at these sizes");
      return reason("cannot_launch", "the old config is not known to launch at these sizes");
    }
    if (before_.rejection_of(after_.config) != nullptr)
      return reason("can_launch", "the new config is now known to launch at these sizes");
    if (!after_.found.rejected.empty()) {
      const fields& first = after_.table->configs[after_.found.rejected.front().config].values;
      if (before_.rejection_of(first) == nullptr)
        return reason("cannot_launch", fields_text(first) + " would serve, and is not known to launch at these sizes");
    }
    if (after_.found.from == nullptr)
      return reason("cannot_launch", "no config of the table is known to launch at these sizes");
    if (before_.found.from == nullptr)
      return reason("can_launch", "no config of the old table was known to launch at these sizes");
    return std::nullopt;
  }

  found_reason of_sizes() const {
    if (after_.found.from->learned) return reason("rule_learned", "a new rule was learned from the timings");
    if (before_.found.from->learned) return reason("rule_dropped", "a list of winners replaces the learned rule");
    const auto lacks = [](const side_answer& side, const side_answer& other) {
      const device_table& same = *own_table(*side.table, other.found.from->device);
      return std::ranges::count(same.entries, other.found.entry->sizes, &table_entry::sizes) == 0;
    };
    if (lacks(before_, after_)) return reason("new_size", "a nearer size is newly tuned");
    if (lacks(after_, before_)) return reason("retired_size", "the table no longer has the size that was nearest");
    if (before_.table->schema.exact_sizes != after_.table->schema.exact_sizes &&
        before_.found.entry->sizes != after_.found.entry->sizes)
      return reason("sizes_changed", "other sizes have to match exactly");
    return std::nullopt;
  }

  /// The same tuned size has another config.
  change_reason of_timings() const {
    const table_entry& entry = *after_.found.entry;
    if (after_.version->records == nullptr) {
      const auto is_old = [&](const table_config& each) { return is_same_config(each.values, before_.config); };
      if (std::ranges::none_of(after_.table->configs, is_old))
        return reason("replaced", "the old config is no longer in the header; the records say why");
      return reason("replaced", "the row names another config; the records say why");
    }
    if (after_.found.from != after_.own)
      return reason("replaced", "it follows the row of " + device_text(after_.found.from->device));
    return of_results(entry);
  }

  change_reason of_results(const table_entry& entry) const {
    const decision* decided = sides_->new_results.decision_of(entry);
    const contender* old_finalist = decided != nullptr ? find_config(decided->contenders, before_.config) : nullptr;
    const measurement* old_result = sides_->new_results.measurement_beside(entry, before_.config);
    double old_ms = 0;
    if (old_finalist != nullptr) {
      old_ms = old_finalist->time_ms;
    } else if (old_result != nullptr) {
      const outcome& result = old_result->result;
      if (!result.timed())
        return reason("failed", fmt::format("the old config ended with {}{}", name_of(result.state), because(result)));
      old_ms = result.time_ms();
    }
    const bool is_faster = old_ms > entry.chosen.time_ms;
    const bool is_confirmed = decided != nullptr && entry.chosen.time_ms > 0;
    if (is_confirmed && is_faster) return reason("faster", "a faster config was confirmed");
    if (is_faster) return reason("faster_unconfirmed", "a faster config was measured, and is not confirmed");
    const bool has_won = is_confirmed && is_same_config(decided->contenders.front().config, after_.config);
    if (has_won) return reason("retuned", "the new config won when the size was tuned again");
    const bool is_shared = std::ranges::count(after_.own->entries, entry.config, &table_entry::config) > 1;
    if (is_shared && (old_ms > 0 || is_confirmed))
      return reason("consolidated", "the size shares a config with others, within the tolerance");
    return reason("replaced", "the new results name another config");
  }

  const device_sides* sides_;
  const size_row* sizes_;
  side_answer before_;
  side_answer after_;
};

}  // namespace warptune::detail
