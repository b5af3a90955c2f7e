// Benchmarks one problem: the tuned config, the baselines and any named configs, side by side.
#pragma once

#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/tuning/search_inputs.hpp>
#include <warptune/detail/tuning/search_notes.hpp>

namespace warptune::detail {

struct bench_limits {
  std::size_t samples = 120;
  double seconds = 10;  // of the device's time, for one problem
  std::size_t processes = 5;
  bool retakes = true;
};

inline constexpr const char* heuristic_subject = "heuristic";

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
        variants_(&work.on().variants),
        limits_(limits),
        supervisor_(work.on().open, {{work.index(), &work.plan()}}, work.options().timeout_seconds) {}

  device_peaks peaks() { return supervisor_.peaks(work_->index()); }

  std::vector<std::string> notes() {
    std::vector<std::string> all = supervisor_.notes(work_->index());
    if (const std::optional<std::string> note = whole_device_note(*work_, checked_)) all.push_back(*note);
    return all;
  }

  /// The first of `configs` is the default config. The results have the baselines last.
  std::vector<benchmark> run(const std::vector<named_config>& configs, const benchmark& shared) {
    std::vector<row> wanted;
    for (const named_config& each : configs) add_unique(wanted, each.values);
    variants_->compile_as_built(wanted);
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
    const auto is_heuristics = [](const benchmark& each) { return each.subject == heuristic_subject && each.timed(); };
    const std::size_t heuristic = static_cast<std::size_t>(std::ranges::find_if(all, is_heuristics) - all.begin());
    std::size_t leader = heuristic < configs.size() ? heuristic : 0;
    for (const auto& [index, times] : baseline_times_) {
      const baseline_spec& callable = work_->described().baselines[index];
      if (callable.leads && leader == 0) leader = all.size();
      all.emplace_back(result(shared, callable.name, {}, times)).is_baseline = true;
    }
    for (benchmark& each : all) {
      if (&each == &all[leader] || !each.timed() || !all[leader].timed()) continue;
      each.baseline = leader == 0 ? "the default config" : all[leader].subject;
      if (leader < configs.size() && leader > 0) each.baseline = heuristic_title;
      each.speedup = paired_speedup(all[leader].result.samples_ms, each.result.samples_ms);
    }
    return all;
  }

 private:
  struct samples {
    std::vector<double> times;
    std::vector<double> probes;
    std::vector<std::size_t> processes;
    timing_mode timing;
  };

  outcome check(const row& values) {
    if (auto absent = variants_->failure(values)) return std::move(*absent);
    const candidate next = variants_->get(values);
    if (!valid_at(work_->described(), next.config.data())) return failed(status::pruned, not_valid_here);
    return supervisor_.check(work_->index(), next);
  }

  /// Times differ from process to process, so the samples come from several. False if a config failed meanwhile.
  bool sample() {
    std::vector<row> entrants;
    std::vector<candidate> candidates;
    const bool whole_device =
        std::ranges::any_of(checked_, [](const auto& each) { return each.second.timing.whole_device; });
    for (const auto& [values, result] : checked_) {
      if (result.state == status::ok) candidates.push_back(variants_->get(entrants.emplace_back(values)));
    }
    times_.clear();
    baseline_times_.clear();
    const std::size_t processes = std::min(limits_.processes, limits_.samples);
    std::vector<trial> parts(processes);
    const stopwatch watch;
    for (std::size_t turn = 0; turn < 3 * processes; ++turn) {
      // A process that other work has disturbed gets another try, while there is time.
      const double calm_ms = drift_rules::calm * fastest_probe(parts);
      const auto worst =
          std::ranges::min_element(parts, {}, [&](const trial& each) { return calm_share(each, calm_ms); });
      if (turn >= processes &&
          (!limits_.retakes || calm_share(*worst, calm_ms) >= 0.5 || watch.seconds() > limits_.seconds))
        break;
      const std::size_t place = turn < processes ? turn : static_cast<std::size_t>(worst - parts.begin());
      const std::size_t rounds = (limits_.samples + place) / processes;
      const round_limits limits{.least = std::min(rounds, tiles(std::size_t{10}, processes)),
                                .most = rounds,
                                .budget_ms = 1e3 * limits_.seconds / static_cast<double>(processes),
                                .until_settled = false,
                                .probed = true,
                                .whole_device = whole_device};
      trial part = supervisor_.confirm(work_->index(), candidates, turn + 1, limits);
      supervisor_.restart();
      if (part.fault.state != status::ok) return blame(part, entrants);
      if (turn < processes || calm_share(part, calm_ms) >= calm_share(parts[place], calm_ms))
        parts[place] = std::move(part);
    }
    for (const trial& part : parts) keep(part, entrants);
    return true;
  }

  static double fastest_probe(const std::vector<trial>& parts) {
    double fastest = infinity;
    for (const trial& part : parts) {
      for (const std::vector<double>& probes : part.probes) {
        for (const double each : probes) fastest = std::min(fastest, each);
      }
    }
    return fastest;
  }

  /// The least share of calm samples that any entrant has.
  static double calm_share(const trial& part, double calm_ms) {
    double least = 1;
    for (const std::vector<double>& probes : part.probes) {
      const auto calm = std::ranges::count_if(probes, [&](double each) { return each <= calm_ms; });
      if (!probes.empty()) least = std::min(least, static_cast<double>(calm) / static_cast<double>(probes.size()));
    }
    return least;
  }

  bool blame(const trial& part, const std::vector<row>& entrants) {
    const auto culprit = static_cast<std::size_t>(part.culprit);
    if (culprit >= entrants.size())
      throw error(fmt::format("{}: a baseline fails: {}", work_->title(), part.fault.reason),
                  exit_status::check_failed);
    checked_[entrants[culprit]] = part.fault;
    return false;
  }

  void keep(const trial& part, const std::vector<row>& entrants) {
    for (std::size_t i = 0; i < part.times.size(); ++i) {
      samples& own = i < entrants.size() ? times_[entrants[i]] : baseline_times_[part.baselines[i - entrants.size()]];
      own.times.insert(own.times.end(), part.times[i].begin(), part.times[i].end());
      own.probes.insert(own.probes.end(), part.probes[i].begin(), part.probes[i].end());
      own.processes.push_back(part.times[i].size());
      own.timing.ungated = own.timing.ungated || part.timings[i].ungated;
      own.timing.whole_device = own.timing.whole_device || part.timings[i].whole_device;
    }
    throttling_.insert(part.throttling.begin(), part.throttling.end());
  }

  benchmark result(benchmark made, std::string subject, const outcome& checked, const samples& taken) const {
    const description& problem = work_->described();
    made.where = work_->where();
    made.where.how.validation = validation_need::unstated;
    made.subject = std::move(subject);
    made.result = checked;
    made.result.samples_ms = taken.times;
    made.result.timing = taken.timing;
    made.probe_ms = taken.probes;
    made.processes = taken.processes;
    made.result.measured_ms = time_if_positive(rounded(median(taken.times)));
    if (checked.state == status::ok && !made.timed()) made.result = failed(status::unstable, "the timer reads zero");
    made.work = {items_of(problem), problem.bytes, problem.flops, work_->problem().facts.weight};
    made.throttled = joined(throttling_, ", ");
    return made;
  }

  problem_state* work_;
  variant_source* variants_;
  bench_limits limits_;
  supervisor supervisor_;
  std::map<row, outcome> checked_;
  std::map<row, samples> times_;
  std::map<std::size_t, samples> baseline_times_;
  std::set<std::string> throttling_;
};

}  // namespace warptune::detail
