// One problem on one device: what is known of its candidates, and the means to learn more.
#pragma once

#include <warptune/detail/kernels/ragged.hpp>
#include <warptune/detail/measure/supervisor.hpp>
#include <warptune/detail/occupancy/advice.hpp>
#include <warptune/detail/table/faults.hpp>
#include <warptune/detail/tuning/device_context.hpp>

namespace warptune::detail {

class problem_state {
 public:
  /// `index` is the problem's place among the kernel's.
  problem_state(device_context& device, std::size_t index)
      : device_(&device), index_(index), plan_{describe(kernel(), problem().sizes)} {
    where_ = device.where();
    where_.problem = problem().facts.sizes;
    where_.inputs = problem().facts.inputs;
    heuristic_ = heuristic_at(kernel(), described(), device.device.arch);
    if (device.remeasures() && !options().confirm_only) return;
    const std::string key = where_.key();
    const std::uint64_t sizes = fields_hash(where_.problem);
    for (const measurement& each : device.store.records().measurements) {
      if (each.where.code_hash != where_.code_hash || each.where.kernel != where_.kernel ||
          fields_hash(each.where.problem) != sizes)
        continue;
      if (each.where.key() != key || !where_.how.trusts(each.where.how)) continue;
      const std::optional<row> values = kernel().to_row(each.config);
      if (!values || each.config.size() != kernel().field_count(*values)) continue;
      const bool is_note = each.pruned_by == prune_cause::this_run;
      if (values == heuristic_) has_noted_pruning_ = is_note;
      if (is_note) {
        known_.erase(*values);
      } else {
        learn(*values, each.result);
      }
    }
    if (options().retry && !options().confirm_only)
      std::erase_if(known_, [](const auto& each) {
        return each.second.state != status::ok && each.second.state != status::abandoned;
      });
  }

  device_context& on() const { return *device_; }
  const kernel_entry& entry() const { return device_->entry; }
  const kernel_view& kernel() const { return device_->entry.kernel; }
  const run_options& options() const { return device_->options; }
  bool remeasures() const { return device_->remeasures(); }
  std::size_t index() const { return index_; }
  const problem_summary& problem() const { return device_->entry.problems.at(index_); }
  const description& described() const { return plan_.tuned; }
  const context& where() const { return where_; }
  /// The config that the user's heuristic gives here.
  const std::optional<row>& heuristic() const { return heuristic_; }
  const std::map<row, outcome>& known() const { return known_; }
  const std::vector<row>& recorded_order() const { return recorded_order_; }
  std::string title() const { return std::string(trimmed(kernel().name() + " " + fields_text(where_.problem))); }

  /// Throws if the problem cannot be tuned, as far as that shows without a compiler or a device.
  void check() const {
    const row& default_config = kernel().space().default_config;
    if (!is_valid(default_config)) {
      throw error(fmt::format("{}: the default config ({}) has to serve as the fallback, but valid() rules it out",
                              title(), default_text()),
                  exit_status::check_failed);
    }
    if (!device_->variants.sets_same_constants(described()))
      refuse("{}: when variants are compiled on demand, every problem must set the same constants", title());
  }

  /// What a worker needs. It waits for the default config's compile.
  const session_plan& plan() {
    const row& default_config = kernel().space().default_config;
    if (const auto absent = device_->variants.failure(default_config)) {
      throw error(fmt::format("{}: the default config ({}) has to serve as the fallback, but has no code: {}", title(),
                              default_text(), absent->reason),
                  exit_status::check_failed);
    }
    plan_.default_config = device_->variants.get(default_config);
    if (!plan_.default_text.empty()) return plan_;
    check();
    plan_.ragged = describe_ragged(kernel(), plan_.tuned);
    plan_.default_text = default_text();
    plan_.cache = where_.how.cache == "cold" ? cache_mode::cold : cache_mode::warm;
    // A table has too many sizes to keep every answer in memory and in an open file.
    const bool keeps = !device_->entry.is_table || (buffer_bytes() < 0x1p25 && index_ < 128);
    if (problem().repeats && keeps) plan_.answers = std::make_shared<answer_caches>();
    return plan_;
  }

  /// Whether some config but the default one has run here, or was left out by the user's own rules.
  bool challenged() const { return challenged_; }

  double buffer_bytes() const { return detail::buffer_bytes(described()); }

  bool under_floor(const footprint& uses) const {
    return detail::under_floor(uses.occupancy_percent, options().least_occupancy);
  }

  /// Notes an outcome for this run alone, and holds it to the floor.
  void learn(const row& values, const outcome& result) {
    if (!known_.contains(values)) recorded_order_.push_back(values);
    if (values == heuristic_) heuristic_is_under_floor_ = under_floor(result.uses);
    known_[values] = !under_floor(result.uses)
                         ? result
                         : failed(status::pruned, fmt::format("its occupancy of {} is under the floor of {}",
                                                              percent_text(result.uses.occupancy_percent),
                                                              percent_text(options().least_occupancy)));
    failed_elsewhere_.erase(values);
    if (result.timed() && is_ruled_out(values)) replace_time_by_fault(values);
    if (values != kernel().space().default_config && counts_as_challenge(values, result)) challenged_ = true;
  }

  /// Keeps the configs with a `standing` fault from winning here, and forgets all other faults, so that they are
  /// measured again.
  void rule_out(const std::map<row, fault>& standing) {
    std::erase_if(known_, [&](const auto& each) { return is_fault(each.second) && !standing.contains(each.first); });
    ruled_out_.clear();
    for (const auto& [values, found] : standing) {
      if (values == kernel().space().default_config) continue;
      outcome& result = ruled_out_[values] = found.result;
      if (!found.where.problem.empty())
        result.reason = fmt::format("at {}: {}", fields_text(found.where.problem), result.reason);
      if (found.where.device.name != where_.device.name)
        result.reason = fmt::format("on {}: {}", device_text(found.where.device), result.reason);
      result.identity = 0;
      result.measured_ms.reset();
      if (known_.contains(values) && known_[values].timed()) replace_time_by_fault(values);
    }
  }

  bool is_ruled_out(const row& values) const { return ruled_out_.contains(values); }

  /// Whether its outcome here is that of a fault which names its own sizes.
  bool has_failed_elsewhere(const row& values) const {
    return is_ruled_out(values) && (failed_elsewhere_.contains(values) || where_.problem.empty());
  }

  /// Returns whether the outcome was stored. One that the floor prunes is not, since the next run may have none.
  bool record(const row& values, const outcome& result) {
    learn(values, result);
    if (!result.lasting || under_floor(result.uses)) {
      if (values == heuristic_) note_pruning();
      return false;
    }
    const bool is_invalid = result.state == status::pruned && !is_valid(values);
    device_->store.append(measurement{.where = where_,
                                      .config = kernel().to_fields(values),
                                      .result = result,
                                      .only_on = kernel().only_on(values, result.uses, where_.device.arch),
                                      .pruned_by = is_invalid ? prune_cause::valid : prune_cause::other});
    return true;
  }

  /// A time from the records may be under a floor that is new.
  void hold_heuristic_to_floor() {
    if (heuristic_is_under_floor_ && known_.contains(heuristic_.value())) note_pruning();
  }

  /// Records a config that the search's space does not hold as pruned.
  void record_pruned(const row& values) {
    const bool valid = is_valid(values);
    record(values, failed(status::pruned, valid ? "it cannot launch at this size" : not_valid_here, !valid));
  }

 private:
  bool is_valid(const row& values) const { return valid_at(described(), kernel().config_bytes(values.data()).data()); }

  void replace_time_by_fault(const row& values) {
    known_[values] = ruled_out_.at(values);
    failed_elsewhere_.insert(values);
  }

  /// A table has to know that the heuristic's config may not serve here. The next run still tries it again.
  void note_pruning() {
    const outcome& result = known_.at(heuristic_.value());
    if (result.state != status::pruned || has_noted_pruning_) return;
    has_noted_pruning_ = true;
    const outcome note = failed(status::pruned, "it is the heuristic's config, but " + result.reason);
    device_->store.append(measurement{.where = where_,
                                      .config = kernel().to_fields(heuristic_.value()),
                                      .result = note,
                                      .only_on = {},
                                      .pruned_by = prune_cause::this_run});
  }

  /// The rules are the floor, valid() and only_on(), whose configs alone are pruned just for this run.
  bool counts_as_challenge(const row& values, const outcome& result) const {
    if (under_floor(result.uses) || result.timed() || is_fault(result)) return true;
    return result.state == status::unstable ||
           (result.state == status::pruned && (!result.lasting || !is_valid(values)));
  }

  std::string default_text() const { return fields_text(kernel().to_fields(kernel().space().default_config)); }

  device_context* device_;
  std::size_t index_;
  session_plan plan_;
  context where_;
  std::optional<row> heuristic_;
  std::map<row, outcome> known_;
  std::map<row, outcome> ruled_out_;
  std::set<row> failed_elsewhere_;  // they have a time here, which `known_` does not show
  bool challenged_ = false;
  bool heuristic_is_under_floor_ = false;
  bool has_noted_pruning_ = false;
  std::vector<row> recorded_order_;
};

/// All of a kernel's problems on one device, in their order.
inline std::deque<problem_state> problems_on(device_context& device) {
  std::deque<problem_state> all;
  for (std::size_t index = 0; index < device.entry.problems.size(); ++index) all.emplace_back(device, index).check();
  return all;
}

}  // namespace warptune::detail
