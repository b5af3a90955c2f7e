// Validates the configs that a header would give one device, and records what it finds.
#pragma once

#include <warptune/detail/table/validated.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/table_bounds.hpp>
#include <warptune/detail/tuning/validation_plan.hpp>

namespace warptune::detail {

class table_validator {
 public:
  /// `tune` builds on the validations on record, and `validate` starts afresh.
  table_validator(device_context& on, evaluator& measuring, fault_review& faults)
      : on_(&on),
        evaluator_(&measuring),
        faults_(&faults),
        bounds_(on, measuring),
        first_trusted_(on.options.validate_only || on.has_other_machine_code ? on.store.records().validations.size()
                                                                             : 0) {}

  /// Those of this run.
  const std::vector<validation>& results() const { return results_; }

  /// Goes on while the next best config can take the place of one that fails. `run_seconds` is the time that finding
  /// the configs took. Returns whether any was ruled out, after which the winners are to be confirmed again.
  bool run(const emitted_kernel& kernel, double run_seconds, std::set<std::string>& notes) {
    bool ruled_out = false;
    while (true) {
      const std::vector<kernel_table> tables = proposed_tables(kernel);
      if (bounds_.complete(tables, notes)) continue;
      const bool confirms_again = !on_->options.validate_only;
      if (!validate_all(tables, run_seconds, notes)) {
        ruled_out = true;
        if (!confirms_again)
          notes.insert(
              fmt::format("{} has lost a config; 'tune' confirms the best of the rest, which may be faster than its "
                          "replacement here",
                          on_->entry.kernel.name()));
        // A rule has to be learned and recorded again before its sizes are known.
        if (confirms_again && has_rule_here(tables.front())) return true;
      } else if (bounds_.complete(tables, notes)) {
        continue;  // a fallback or a stale winner has launched only now
      } else if ((ruled_out && confirms_again) || !faults_->close_all()) {
        return ruled_out;
      }
    }
  }

 private:
  bool has_rule_here(const kernel_table& table) const {
    return std::ranges::any_of(table.devices, [this](const device_table& each) {
      return each.learned && each.device.name == on_->device.name;
    });
  }

  /// The header's own table comes first. A short list is followed by that of every size's own winner, which the summary
  /// names, and which another --tolerance would ship.
  std::vector<kernel_table> proposed_tables(const emitted_kernel& kernel) const {
    emit_options options = on_->options.header;
    options.table.allow_simulated = true;
    options.table.proposed = true;
    options.table.reopened = faults_->reopened();
    if (!on_->options.validate_only) options.pins.clear();
    std::vector<kernel_table> tables = {table_for(on_->store.records(), kernel, options)};
    if (on_->options.validate_only || has_rule_here(tables.front())) return tables;
    options.table.tolerance = 0;
    tables.push_back(table_for(on_->store.records(), kernel, options));
    return tables;
  }

  /// The hashes of this device's tables that have a row for the config.
  std::set<std::string> lookups_with(const row& config, const std::vector<kernel_table>& tables) const {
    std::set<std::string> all;
    for (const kernel_table& table : tables) {
      for (const device_table& device : table.devices) {
        const auto has_it = [&](const table_entry& each) {
          return on_->entry.kernel.to_row(table.configs[each.config].values) == config;
        };
        if (device.device.name == on_->device.name && std::ranges::any_of(device.entries, has_it))
          all.insert(lookup_hash(table, device));
      }
    }
    return all;
  }

  /// Leaves in `order` only what earlier validations lack. Returns whether they lack nothing, not even the name of one
  /// of the `lookups`.
  bool drop_covered(validation_order& order, bool pinned, std::set<std::string> lookups) const {
    const std::vector<validation>& all = on_->store.records().validations;
    for (const validation& each : std::span(all).subspan(first_trusted_)) {
      if (!on_->is_own(each) || on_->entry.kernel.to_row(each.config) != order.config || (pinned && !each.pinned))
        continue;
      const std::set<size_row> covered = each.covered();
      const std::set<size_row> too_costly = each.skipped_for(too_costly_reason);
      std::erase_if(order.sizes, [&](const planned_size& size) {
        if (size.kind == size_kind::failed_before) return false;
        // A size that has been declared since is checked whatever it costs.
        return covered.contains(size.sizes) && !(size.kind == size_kind::declared && too_costly.contains(size.sizes));
      });
      order.repeats = false;
      for (const std::string& lookup : each.tables) lookups.erase(lookup);
    }
    return !order.repeats && order.sizes.empty() && lookups.empty();
  }

  /// False as soon as a config is ruled out.
  bool validate_all(const std::vector<kernel_table>& tables, double run_seconds, std::set<std::string>& notes) {
    const bool pinned = tables.front().pinned;
    std::vector<validation_order> orders = validation_planner(*on_, tables, *faults_).run();
    std::vector<row> configs;
    for (validation_order& each : orders) {
      const bool is_done = drop_covered(each, pinned, lookups_with(each.config, tables));
      each.seconds = on_->options.validation_seconds > 0 ? on_->options.validation_seconds
                                                         : validation_seconds(run_seconds, orders.size());
      if (!is_done && !given_up_.contains(each.config)) configs.push_back(each.config);
    }
    if (!configs.empty()) evaluator_->prepare_validation(configs);
    return std::ranges::all_of(orders, [&](const validation_order& each) {
      return std::ranges::count(configs, each.config) == 0 || validate(each, tables, notes);
    });
  }

  /// False if the config is ruled out, and another may take its place.
  bool validate(const validation_order& order, const std::vector<kernel_table>& tables, std::set<std::string>& notes) {
    const bool pinned = tables.front().pinned;
    const std::string title =
        fmt::format("{}: {}", on_->entry.kernel.name(), fields_text(on_->entry.kernel.to_fields(order.config)));
    if (!on_->options.quiet) tell(printable("validating " + title) + "\n");
    validation made = run_order(order);
    made.pinned = pinned;
    made.at_other_sizes = order.at_other_sizes;
    std::ranges::copy(lookups_with(order.config, tables), std::back_inserter(made.tables));
    if (!made.result.lasting && made.result.state == status::pruned) {
      // It is for other devices.
      given_up_.insert(order.config);
      notes.insert(fmt::format("{} was not validated: {}", title, made.result.reason));
      return !close_faults_of(order.config, made);
    }
    if (const std::string obstacle = obstacle_to(order, made); !obstacle.empty())
      throw error(fmt::format("{} could not be validated: {}", title, obstacle), exit_status::check_failed);
    const bool stays_at_fault = close_faults_of(order.config, made);
    if (!made.ok() || stays_at_fault || pinned) given_up_.insert(order.config);
    if (made.ok() && stays_at_fault)
      notes.insert(fmt::format("{} keeps its recorded fault, since it could not be checked where it failed", title));
    on_->store.append(made);
    results_.push_back(on_->store.records().validations.back());
    return made.ok() && !stays_at_fault;
  }

  validation run_order(const validation_order& order) {
    try {
      return evaluator_->run_validation(order);
    } catch (const default_failure& failure) {
      const kernel_schema& schema = on_->entry.schema;
      throw default_failure(
          fmt::format("the default config ({}) fails at {}: {}: {}", fields_text(schema.default_config),
                      fields_text(named_sizes(schema.sizes, failure.sizes())), name_of(failure.result().state),
                      failure.result().reason),
          failure.sizes(), failure.result());
    }
  }

  /// Why a winner was checked at none of its sizes, or nothing. A fallback may well have none that can be checked.
  static std::string obstacle_to(const validation_order& order, const validation& made) {
    if (!made.result.lasting) return made.result.reason;
    const bool is_winner = !order.at_other_sizes && std::ranges::any_of(order.sizes, &planned_size::is_declared);
    if (!made.ok() || !order.repeats || !is_winner || !made.passed.empty() || !made.unchecked.empty()) return "";
    const auto skipped =
        std::ranges::find_if(made.skipped, [](const size_group& each) { return each.reason != excluded_reason; });
    return skipped != made.skipped.end() ? skipped->reason : "";
  }

  /// Clears each reopened fault at whose sizes the config has passed or is no longer valid. Returns whether one is
  /// left.
  bool close_faults_of(const row& config, validation& made) {
    std::set<size_row> settled(made.passed.begin(), made.passed.end());
    settled.insert(made.unchecked.begin(), made.unchecked.end());
    settled.merge(made.skipped_for(excluded_reason));
    bool left = false;
    for (const fault& each : faults_->open()) {
      if (on_->entry.kernel.to_row(each.config) != config || !faults_->reopened().contains(each.id)) continue;
      const bool clears = made.ok() && settled.contains(sizes_of_fault(each, on_->entry.schema));
      if (clears) made.clears.push_back(each.id);
      left = left || !clears;
      faults_->close(each.id);
    }
    return left;
  }

  device_context* on_;
  evaluator* evaluator_;
  fault_review* faults_;
  table_bounds bounds_;
  std::size_t first_trusted_;
  std::set<row> given_up_;  // in this run; a pinned or a default config stays in the table all the same
  std::vector<validation> results_;
};

}  // namespace warptune::detail
