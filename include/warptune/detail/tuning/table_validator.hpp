// Validates the configs that a header would give one device, and records what it finds.
#pragma once

#include <warptune/detail/table/validated.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/validation_plan.hpp>

namespace warptune::detail {

class table_validator {
 public:
  /// `tune` builds on the validations on record, and `validate` starts afresh.
  table_validator(device_context& on, evaluator& measuring, fault_review& faults)
      : on_(&on),
        evaluator_(&measuring),
        faults_(&faults),
        first_trusted_(on.options.validate_only ? on.store.records().validations.size() : 0) {}

  /// Those of this run.
  const std::vector<validation>& results() const { return results_; }

  /// Goes on while the next best config can take the place of one that fails. `run_seconds` is the time that finding
  /// the configs took. Returns whether any was ruled out, after which the winners are to be confirmed again.
  bool run(const emitted_kernel& kernel, double run_seconds, std::set<std::string>& notes) {
    bool ruled_out = false;
    while (true) {
      const std::vector<kernel_table> tables = proposed_tables(kernel);
      const bool confirms_again = !on_->options.validate_only;
      if (!validate_all(tables, run_seconds, notes)) {
        ruled_out = true;
        // A rule has to be learned and recorded again before its sizes are known.
        if (confirms_again && has_rule_here(tables.front())) return true;
      } else if ((ruled_out && confirms_again) || !faults_->close_all()) {
        return ruled_out;
      }
    }
  }

 private:
  /// The share of a run that validating may add, and what even the shortest run spends.
  static constexpr double share_of_run = 0.04;
  static constexpr double least_seconds = 1.5;
  static constexpr double least_seconds_each = 0.5;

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

  /// Leaves in `order` only what earlier validations lack.
  void drop_covered(validation_order& order, bool pinned) const {
    const context here = on_->where();
    const std::vector<validation>& all = on_->store.records().validations;
    for (const validation& each : std::span(all).subspan(first_trusted_)) {
      if (!each.ok() || each.where.kernel != here.kernel || validation_site(each.where) != validation_site(here) ||
          each.where.code_hash != here.code_hash || each.where.how.checks != here.how.checks ||
          on_->entry.kernel.to_row(each.config) != order.config || (pinned && !each.pinned))
        continue;
      const std::set<size_row> covered = each.covered();
      const std::set<size_row> too_costly = each.skipped_for(too_costly_reason);
      std::erase_if(order.sizes, [&](const planned_size& size) {
        if (size.kind == size_kind::failed_before) return false;
        // A size that has been declared since is checked whatever it costs.
        return covered.contains(size.sizes) && !(size.kind == size_kind::declared && too_costly.contains(size.sizes));
      });
      order.repeats = false;
    }
  }

  /// False as soon as a config is ruled out.
  bool validate_all(const std::vector<kernel_table>& tables, double run_seconds, std::set<std::string>& notes) {
    const bool pinned = tables.front().pinned;
    std::vector<validation_order> orders = validation_planner(*on_, tables, faults_->open()).run();
    const double each_seconds = std::max(least_seconds, share_of_run * run_seconds) /
                                static_cast<double>(std::max<std::size_t>(orders.size(), 1));
    std::vector<row> configs;
    for (validation_order& each : orders) {
      drop_covered(each, pinned);
      each.seconds = on_->options.validation_seconds > 0 ? on_->options.validation_seconds
                                                         : std::max(least_seconds_each, each_seconds);
      if (!each.sizes.empty() && !given_up_.contains(each.config)) configs.push_back(each.config);
    }
    if (!configs.empty()) evaluator_->prepare_validation(configs);
    return std::ranges::all_of(orders, [&](const validation_order& each) {
      return std::ranges::count(configs, each.config) == 0 || validate(each, pinned, notes);
    });
  }

  /// False if the config is ruled out, and another may take its place.
  bool validate(const validation_order& order, bool pinned, std::set<std::string>& notes) {
    validation made = run_order(order);
    made.pinned = pinned;
    const std::string title = fmt::format("{}: {}", on_->entry.kernel.name(), fields_text(made.config));
    if (!made.result.lasting || (made.ok() && order.repeats && made.passed.empty() && made.unchecked.empty())) {
      given_up_.insert(order.config);
      notes.insert(fmt::format("{} could not be validated: {}", title, obstacle_of(made)));
      return !close_faults_of(order.config, made);
    }
    const bool stays_at_fault = close_faults_of(order.config, made);
    if (!made.ok() || stays_at_fault) given_up_.insert(order.config);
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

  static std::string obstacle_of(const validation& made) {
    if (!made.ok()) return made.result.reason;
    return made.skipped.empty() ? made.bounds.front().reason : made.skipped.front().reason;
  }

  /// Clears each reopened fault at whose sizes the config has passed or is no longer valid. Returns whether one is
  /// left.
  bool close_faults_of(const row& config, validation& made) {
    std::set<size_row> settled(made.passed.begin(), made.passed.end());
    settled.insert(made.unchecked.begin(), made.unchecked.end());
    settled.merge(made.skipped_for(excluded_reason));
    bool left = false;
    for (const fault& each : faults_->open()) {
      if (on_->entry.kernel.to_row(each.config) != config) continue;
      const bool clears = made.ok() && faults_->reopened().contains(each.id) &&
                          settled.contains(sizes_of_fault(each, on_->entry.schema));
      if (clears) made.clears.push_back(each.id);
      left = left || !clears;
      faults_->close(each.id);
    }
    return left;
  }

  device_context* on_;
  evaluator* evaluator_;
  fault_review* faults_;
  std::size_t first_trusted_;
  std::set<row> given_up_;  // in this run; a pinned or a default config stays in the table all the same
  std::vector<validation> results_;
};

}  // namespace warptune::detail
