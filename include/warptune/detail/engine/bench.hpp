// Benchmarks one problem: the tuned config, the baselines and any named configs, side by side.
#pragma once

#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/tuning/search_inputs.hpp>

namespace warptune::detail {

struct bench_limits {
  std::size_t samples = 120;
  double seconds = 10;  // of the device's time, for one problem
  std::size_t processes = 3;
};

struct named_config {
  std::string subject;
  row values;
};

/// The user's count, or else that of the largest buffer that is not scratch.
inline double items_of(const description& problem) {
  std::int64_t most = 0;
  for (const buffer_spec& each : problem.buffers) most = std::max(most, each.use == role::scratch ? 0 : each.count);
  return problem.items > 0 ? problem.items : static_cast<double>(most);
}

class problem_bench {
 public:
  problem_bench(problem_state& work, const bench_limits& limits)
      : work_(&work),
        limits_(limits),
        supervisor_(work.on().open, {{work.index(), &work.plan()}}, work.options().timeout_seconds) {}

  device_peaks peaks() { return supervisor_.peaks(work_->index()); }
  const std::vector<std::string>& notes() { return supervisor_.notes(work_->index()); }

  /// The first of `configs` is the default config. The results have the baselines last.
  std::vector<benchmark> run(const std::vector<named_config>& configs, const benchmark& shared) {
    std::vector<row> wanted;
    for (const named_config& each : configs) add_unique(wanted, each.values);
    work_->on().variants.compile_all(wanted);
    for (const row& each : wanted) checked_[each] = check(each);
    while (!sample()) {
    }
    std::vector<benchmark> all;
    for (const named_config& each : configs) {
      benchmark& made = all.emplace_back(result(shared, each.subject, checked_[each.values], times_[each.values]));
      made.config = work_->kernel().to_fields(each.values);
      made.is_baseline = each.subject != "tuned";
      made.grid = checked_[each.values].uses.grid;
    }
    std::size_t leader = 0;
    for (const auto& [index, times] : baseline_times_) {
      const baseline_spec& callable = work_->described().baselines[index];
      if (callable.leads && leader == 0) leader = all.size();
      all.emplace_back(result(shared, callable.name, {}, times)).is_baseline = true;
    }
    for (benchmark& each : all) {
      if (&each == &all[leader] || !each.timed() || !all[leader].timed()) continue;
      each.baseline = leader == 0 ? "the default config" : all[leader].subject;
      each.speedup = paired_speedup(all[leader].result.samples_ms, each.result.samples_ms);
    }
    return all;
  }

 private:
  outcome check(const row& values) {
    if (auto absent = work_->on().variants.failure(values)) return std::move(*absent);
    const candidate next = work_->on().variants.get(values);
    if (!valid_at(work_->described(), next.config.data())) return failed(status::pruned, not_valid_here);
    return supervisor_.check(work_->index(), next);
  }

  /// Times differ from process to process, so the samples come from several. False if a config failed meanwhile.
  bool sample() {
    std::vector<row> entrants;
    std::vector<candidate> candidates;
    for (const auto& [values, result] : checked_) {
      if (result.state == status::ok) candidates.push_back(work_->on().variants.get(entrants.emplace_back(values)));
    }
    times_.clear();
    baseline_times_.clear();
    const std::size_t processes = std::min(limits_.processes, limits_.samples);
    for (std::size_t process = 0; process < processes; ++process) {
      const std::size_t rounds = (limits_.samples + process) / processes;
      const trial part = supervisor_.confirm(work_->index(), candidates, process + 1,
                                             {std::min(rounds, tiles(std::size_t{10}, processes)), rounds,
                                              1e3 * limits_.seconds / static_cast<double>(processes), false});
      supervisor_.restart();
      if (part.fault.state != status::ok) {
        const auto culprit = static_cast<std::size_t>(part.culprit);
        if (culprit >= entrants.size())
          throw error(fmt::format("{}: a baseline fails: {}", work_->title(), part.fault.reason),
                      exit_status::check_failed);
        checked_[entrants[culprit]] = part.fault;
        return false;
      }
      for (std::size_t i = 0; i < part.times.size(); ++i) {
        std::vector<double>& own =
            i < entrants.size() ? times_[entrants[i]] : baseline_times_[part.baselines[i - entrants.size()]];
        own.insert(own.end(), part.times[i].begin(), part.times[i].end());
      }
      throttling_.insert(part.throttling.begin(), part.throttling.end());
    }
    return true;
  }

  benchmark result(benchmark made, std::string subject, const outcome& checked,
                   const std::vector<double>& times) const {
    const description& problem = work_->described();
    made.where = work_->where();
    made.subject = std::move(subject);
    made.result = checked;
    made.result.samples_ms = times;
    made.result.time_ms = rounded(median(times));
    if (checked.state == status::ok && !made.timed()) made.result = failed(status::unstable, "the timer reads zero");
    made.work = {items_of(problem), problem.bytes, problem.flops, work_->problem().facts.weight};
    made.throttled = joined(throttling_, ", ");
    return made;
  }

  problem_state* work_;
  bench_limits limits_;
  supervisor supervisor_;
  std::map<row, outcome> checked_;
  std::map<row, std::vector<double>> times_;
  std::map<std::size_t, std::vector<double>> baseline_times_;
  std::set<std::string> throttling_;
};

}  // namespace warptune::detail
