// Tunes one kernel on one kind of device: searches every problem, and then confirms each one's finalists.
#pragma once

#include <warptune/detail/tuning/decide.hpp>
#include <warptune/detail/tuning/prebuilding_evaluator.hpp>
#include <warptune/detail/tuning/search_loop.hpp>

namespace warptune::detail {

class device_run {
 public:
  /// With no `remote`, this process measures. `label` tells its progress from that of other devices.
  device_run(const run_context& run, const kernel_entry& entry, const device_info& device,
             std::unique_ptr<evaluator> remote, std::string label)
      : on_(run, entry, device, run.options.devices.first()),
        evaluator_(remote ? std::move(remote) : make_local_evaluator(on_)),
        label_(std::move(label)) {}

  const search_counts& counts() const { return counts_; }
  const std::vector<problem_report>& reports() const { return reports_; }
  std::uint64_t compiled() const { return evaluator_->compiled(); }

  /// Each problem gets an equal share of the time that is left; 0 is no limit.
  void search(double seconds, const std::vector<row>& fallbacks) {
    const stopwatch watch;
    const std::vector<problem_summary>& problems = on_.entry.problems;
    for (std::size_t i = 0; i < problems.size() && !interrupt_watch::interrupted(); ++i) {
      problem_state& work = states_.emplace_back(on_, i);
      const double share =
          seconds > 0 ? std::max(1e-6, (seconds - watch.seconds()) / static_cast<double>(problems.size() - i)) : 0;
      counts_ += search_loop(work, *evaluator_, work.title() + label_, share).run(fallbacks);
      for (const row& each : leaders(work.known(), 2, median_time)) add_unique(other_winners_, each);
    }
  }

  void confirm(std::set<std::string>& notes) {
    const auto faulty = faulty_configs(on_.store.records(), on_.entry.schema);
    for (problem_state& work : states_) {
      work.rule_out(faulty);
      const decision result = decider(work, other_winners_, *evaluator_).run(notes);
      if (const auto winner = work.kernel().to_row(result.contenders.front().config))
        other_winners_.insert(other_winners_.begin(), *winner);
      reports_.push_back(report_on(work, result));
    }
    if (limits_untried()) {
      notes.insert(
          fmt::format("no size of {} was large enough for the limit on its grid to apply, so nothing checked that the "
                      "kernel strides over its work; add a larger size",
                      on_.entry.kernel.name()));
    }
  }

 private:
  bool limits_untried() const {
    bool limited = false;
    for (const problem_state& work : states_) {
      for (const auto& [values, result] : work.known()) {
        if (result.time_ms <= 0 || !work.described().shape_for) continue;
        const shape asked = shape_of(work.kernel(), work.described(), values.data());
        if (follows_device(asked) && result.uses.grid < asked.grid.count()) return false;
        limited = limited || follows_device(asked);
      }
    }
    return limited;
  }

  static problem_report report_on(const problem_state& work, const decision& result) {
    problem_report report{result, work.problem().facts, {}, {}};
    for (const auto& [values, each] : work.known()) {
      if (++report.statuses[each.state] > 1 || each.state == status::ok || each.state == status::abandoned) continue;
      report.examples.push_back(
          fmt::format("{}: {}: {}", fields_text(work.kernel().to_fields(values)), name_of(each.state), each.reason));
    }
    return report;
  }

  device_context on_;
  std::unique_ptr<evaluator> evaluator_;
  std::string label_;
  std::deque<problem_state> states_;
  std::vector<row> other_winners_;
  search_counts counts_;
  std::vector<problem_report> reports_;
};

}  // namespace warptune::detail
