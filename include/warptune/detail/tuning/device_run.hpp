// Tunes one kernel on one kind of device: searches every problem, confirms each one's finalists, and validates what
// ships.
#pragma once

#include <warptune/detail/tuning/group_limits.hpp>
#include <warptune/detail/tuning/search_notes.hpp>
#include <warptune/detail/tuning/settle_constant.hpp>
#include <warptune/detail/tuning/settle_table.hpp>
#include <warptune/detail/tuning/table_run.hpp>
#include <warptune/detail/tuning/table_validator.hpp>

namespace warptune::detail {

using evaluator_maker = std::function<std::unique_ptr<evaluator>(device_context&)>;

class device_run {
 public:
  /// With no `make_remote`, this process measures. `label` tells its progress from that of other devices.
  device_run(const run_context& run, const kernel_entry& entry, const device_info& device,
             const evaluator_maker& make_remote, std::vector<row> fallbacks, std::string label)
      : on_(run, entry, device, run.options.devices.first()),
        states_(problems_on(on_)),
        faults_(on_),
        fallbacks_(std::move(fallbacks)),
        label_(std::move(label)) {
    rule_out_faults();
    if (make_remote) {
      evaluator_ = make_remote(on_);
    } else {
      std::unique_ptr<local_evaluator> made = make_local_evaluator(on_, states_);
      local_ = made.get();
      evaluator_ = std::move(made);
    }
    validator_.emplace(on_, *evaluator_, faults_);
  }

  context where() const { return on_.where(); }
  const search_counts& counts() const { return counts_; }
  const std::vector<problem_report>& reports() const { return reports_; }
  const std::optional<learned_table>& table() const { return table_; }
  const std::vector<validation>& validations() const { return validator_->results(); }
  const std::set<std::string>& reopened_faults() const { return faults_.reopened(); }
  const work_account& account() const { return account_; }
  double choosing_seconds() const { return choosing_seconds_; }

  /// Starts the first compiles, while the device is still busy with another kernel.
  void start_early(double seconds_left) {
    if (!on_.entry.is_table) next_group().start_early(seconds_left);
  }

  /// Only for a run in which this process measures.
  void while_confirming(std::function<void()> work) { local_->while_confirming(std::move(work)); }

  /// Each problem gets an equal share of the time until `kernel_end`. Both moments are on the steady clock.
  void search(const table_budget& budget, double kernel_end, double run_end, std::set<std::string>& notes) {
    recording_default([&] { search_problems(budget, kernel_end, run_end, notes); });
  }

  /// The header may use the `fallbacks`. It may be called again, once more configs are ruled out.
  void confirm(const std::vector<row>& fallbacks, std::set<std::string>& notes) {
    recording_default([&] { confirm_problems(fallbacks, notes); });
  }

  /// Returns whether it has ruled out a config. It may fork, so it is for the main thread.
  bool validate(const emitted_kernel& kernel, double run_seconds, std::set<std::string>& notes) {
    bool ruled_out = false;
    recording_default([&] { ruled_out = validator_->run(kernel, run_seconds, notes); });
    account_.compiled = evaluator_->account().compiled;
    rule_out_faults();
    return ruled_out;
  }

  /// Says what the run's results add up to.
  void conclude(std::set<std::string>& notes) const {
    const bool learns_rule = on_.entry.is_table && !on_.entry.schema.has_constants();
    if (learns_rule && !table_ && !interrupt_watch::interrupted())
      notes.insert(fmt::format("too few sizes of {} were timed to learn a rule; give it more time or measurements",
                               on_.entry.kernel.name()));
    if (on_.entry.is_table) note_failures(states_, notes);
    note_untried_limits(states_, notes);
    note_whole_device(states_, notes);
    doubt_default_config(states_, validations(), notes);
  }

 private:
  void search_problems(const table_budget& budget, double kernel_end, double run_end, std::set<std::string>& notes) {
    const stopwatch watch;
    bool challenged = on_.entry.is_table && search_table(budget, kernel_end, run_end);
    while (!on_.entry.is_table && extents_.size() < states_.size() && !interrupt_watch::interrupted()) {
      group_search& group = next_group();
      const double now = steady_seconds();
      const std::size_t left = states_.size() - extents_.size();
      const double part = static_cast<double>(group.searches().size()) / static_cast<double>(left);
      group.run({part < 1 ? now + part * (kernel_end - now) : kernel_end, kernel_end, run_end});
      counts_ += group.counts();
      choosing_seconds_ += group.choosing_seconds();
      for (const problem_search& each : group.searches()) {
        const problem_state& work = states_[each.index()];
        extents_.push_back({each.done(), each.configs(), each.late_gain()});
        for (const row& leader : leaders(work.known(), 2, median_time)) add_unique(other_winners_, leader);
        challenged = challenged || each.challenged();
        // Challengers from the records do not make up for a run that added none.
        const bool idle = !group.has_run_any() && each.pending() > 0;
        if ((!each.challenged() || idle) && !on_.options.confirm_only) unchallenged_.push_back(work.title());
      }
      group_.reset();
    }
    evaluator_->end_search();
    account_ = evaluator_->account();
    if (interrupt_watch::interrupted() || budget.part < 1) return;
    complain_of_time(challenged, watch.seconds(), notes);
    if (on_.options.shard.count == 1) require_challenger(states_);
  }

  void confirm_problems(const std::vector<row>& fallbacks, std::set<std::string>& notes) {
    reports_.clear();
    if (on_.entry.schema.has_constants()) return confirm_constant(notes);
    for (problem_state& work : states_) {
      if (work.index() >= extents_.size() || work.known().empty()) continue;
      work.rule_out(faults_.standing());
      const decision result = decider(work, other_winners_, *evaluator_, on_.store).run(notes);
      if (const auto winner = work.kernel().to_row(result.contenders.front().config))
        other_winners_.insert(other_winners_.begin(), *winner);
      reports_.push_back(report_on(work, result));
    }
    table_ = table_settler(on_, states_, *evaluator_, faults_).run(fallbacks, counts_.measured > 0, notes);
  }

  void confirm_constant(std::set<std::string>& notes) {
    for (const auto& [index, result] : constant_settler(on_, states_, *evaluator_, faults_).run(notes))
      reports_.push_back(report_on(states_[index], result));
  }

  /// Returns whether any config but the default one has run.
  bool search_table(const table_budget& budget, double kernel_end, double run_end) {
    // The last turn would forget an earlier one's results.
    if (budget.part < 1 && on_.remeasures()) return false;
    table_run table(on_, states_, *evaluator_, fallbacks_, label_);
    table.run(budget, kernel_end, run_end);
    counts_ = table.counts;
    choosing_seconds_ = table.choosing_seconds;
    const bool challenged =
        std::ranges::any_of(states_, [](const problem_state& each) { return each.known().size() > 1; });
    if (!challenged && kernel_end < HUGE_VAL) unchallenged_.push_back(on_.entry.kernel.name());
    return challenged;
  }

  /// The groups are of about equal size.
  group_search& next_group() {
    if (group_) return *group_;
    const std::size_t left = states_.size() - extents_.size();
    const group_limits limits = group_limits_of(on_, *evaluator_);
    const std::size_t most = tiles(left, tiles(left, limits.problems));
    std::vector<problem_state*> group;
    double bytes = 0;
    while (group.size() < most) {
      problem_state& next = states_[extents_.size() + group.size()];
      bytes += next.buffer_bytes();
      if (!limits.allow(group.size() + 1, bytes)) break;
      group.push_back(&next);
    }
    return group_.emplace(std::move(group), *evaluator_, fallbacks_, label_);
  }

  /// A search that tried nothing must not pass for one that found the default config best.
  void complain_of_time(bool challenged, double seconds, std::set<std::string>& notes) {
    if (unchallenged_.empty()) return;
    const compiler_pool* compiler = evaluator_->compilers();
    const bool known = compiler != nullptr && compiler->costs().known();
    const double one = known ? compiler->costs().seconds_for(1) : seconds;
    const std::string text = fmt::format(
        "{}: the time ran out before any new challenger was measured. A variant takes {} {} to compile, so "
        "give {} at least --time {}s, or fill the cache first with the command 'compile'",
        challenged ? joined(unchallenged_, ", ") : on_.entry.kernel.name(), known ? "about" : "over",
        time_text(1e3 * one), challenged ? "the kernel" : "it", std::ceil(std::max(2 * one, 1.5 * seconds)));
    if (!challenged) throw error(text, exit_status::check_failed);
    notes.insert(text);
  }

  /// Records a failure of the default config, which then ends the kernel's run.
  void recording_default(const std::function<void()>& work) {
    try {
      work();
    } catch (const default_failure& failure) {
      context where = on_.where();
      where.problem = named_sizes(on_.entry.schema.sizes, failure.sizes());
      for (const problem_state& each : states_) {
        if (each.problem().sizes == failure.sizes()) where = each.where();
      }
      if (is_fault(failure.result()))
        on_.store.append(measurement{where, on_.entry.schema.default_config, failure.result(), {}});
      throw;
    }
  }

  /// Throws if the default config has failed on such a device as this.
  void rule_out_faults() {
    const std::map<row, fault> standing = faults_.standing();
    if (const auto own = standing.find(on_.entry.kernel.space().default_config);
        own != standing.end() && faults_.is_of_this_device(own->second)) {
      throw error(printable(fmt::format(
                      "the default config ({}) has a recorded fault, {}: {}. Mend it, or look at it again with --retry",
                      fields_text(own->second.config), fault_text(own->second), own->second.result.reason)),
                  exit_status::check_failed);
    }
    for (problem_state& work : states_) work.rule_out(standing);
  }

  /// The sizes of a table have no searches of their own.
  search_extent extent_of(const problem_state& work) const {
    if (work.index() < extents_.size()) return extents_[work.index()];
    return {.tried = work.known().size(), .configs = searched_space(work, {}).size()};
  }

  problem_report report_on(const problem_state& work, const decision& result) const {
    problem_report report{result, work.problem().facts, {}, {}, extent_of(work)};
    for (const auto& [values, each] : work.known()) {
      if (++report.statuses[each.state] > 1 || each.state == status::ok || each.state == status::abandoned) continue;
      report.examples.push_back(failure_text(work, values, each));
    }
    return report;
  }

  device_context on_;
  std::deque<problem_state> states_;
  fault_review faults_;
  std::unique_ptr<evaluator> evaluator_;
  std::optional<table_validator> validator_;
  local_evaluator* local_ = nullptr;  // the same, unless agents measure
  std::vector<row> fallbacks_;
  std::string label_;
  std::optional<group_search> group_;
  std::vector<search_extent> extents_;  // of the problems that have been searched
  std::vector<std::string> unchallenged_;
  work_account account_;
  double choosing_seconds_ = 0;
  std::vector<row> other_winners_;
  search_counts counts_;
  std::vector<problem_report> reports_;
  std::optional<learned_table> table_;
};

}  // namespace warptune::detail
