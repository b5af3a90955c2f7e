// Tunes one kernel on one kind of device: searches every problem, and then confirms each one's finalists.
#pragma once

#include <warptune/detail/cluster/remote_evaluator.hpp>
#include <warptune/detail/tuning/decide.hpp>
#include <warptune/detail/tuning/local_evaluator.hpp>
#include <warptune/detail/tuning/search_loop.hpp>

namespace warptune::detail {

struct problem_report {
  decision result;
  schema_problem facts;
  std::map<status, std::uint64_t> statuses;
  std::vector<std::string> examples;  // one candidate for each kind of failure
};

class device_run {
 public:
  /// With no `agents`, this process measures. `label` tells its progress from that of other devices.
  device_run(device_context place, const build_info& build, std::unique_ptr<remote_evaluator> agents, std::string label)
      : variants_(*place.entry, build, place.device, place.options->jobs),
        place_(std::move(place)),
        remote_(std::move(agents)),
        label_(std::move(label)) {
    place_.variants = &variants_;
  }

  const search_counts& counts() const { return counts_; }
  const std::vector<problem_report>& reports() const { return reports_; }
  std::uint64_t compiled() const { return remote_ ? remote_->compiled() : variants_.compiled(); }

  /// Each problem gets an equal share of the time that is left; 0 is no limit.
  void search(double seconds, const std::vector<row>& fallbacks) {
    const stopwatch watch;
    const std::vector<problem_summary>& problems = place_.entry->problems;
    for (std::size_t i = 0; i < problems.size() && !interrupt_watch::interrupted(); ++i) {
      problem_state& work = states_.emplace_back(place_, problems[i]);
      const double share =
          seconds > 0 ? std::max(1e-6, (seconds - watch.seconds()) / static_cast<double>(problems.size() - i)) : 0;
      const search_counts found = naming([&] {
        std::optional<local_evaluator> alone;
        if (remote_) remote_->begin(i);
        return search_loop(work, remote_ ? static_cast<evaluator&>(*remote_) : alone.emplace(work),
                           work.title() + label_, share)
            .run(fallbacks);
      });
      counts_ = {counts_.measured + found.measured, counts_.reused + found.reused};
      for (const row& each : leaders(work.known(), 2, median_time)) add_unique(other_winners_, each);
    }
  }

  void confirm(std::set<std::string>& notes) {
    const auto faulty = faulty_configs(place_.store->records(), place_.entry->schema);
    for (std::size_t i = 0; i < states_.size(); ++i) {
      problem_state& work = states_[i];
      work.rule_out(faulty);
      const auto hold = [&](const std::vector<row>& entrants) {
        return remote_ ? remote_->run_trial(i, entrants) : run_trial(work, entrants);
      };
      const decision result = naming([&] { return decider(work, other_winners_, hold).run(notes); });
      if (const auto winner = work.kernel().to_row(result.contenders.front().config))
        other_winners_.insert(other_winners_.begin(), *winner);
      reports_.push_back(report_on(work, result));
    }
    if (limits_untried()) {
      notes.insert(
          fmt::format("no size of {} was large enough for the limit on its grid to apply, so nothing checked that the "
                      "kernel strides over its work; add a larger size",
                      place_.entry->kernel.name()));
    }
  }

 private:
  /// Puts the kernel's name before an error that comes from a worker.
  template <class Work>
  std::invoke_result_t<Work> naming(Work run) const {
    try {
      return run();
    } catch (const error& failure) {
      const std::string name = place_.entry->kernel.name();
      if (std::string_view(failure.what()).starts_with(name)) throw;
      throw error(name + ": " + failure.what(), failure.status());
    }
  }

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

  variant_source variants_;
  device_context place_;
  std::unique_ptr<remote_evaluator> remote_;
  std::string label_;
  std::deque<problem_state> states_;
  std::vector<row> other_winners_;
  search_counts counts_;
  std::vector<problem_report> reports_;
};

}  // namespace warptune::detail
