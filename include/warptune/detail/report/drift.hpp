// The noise between runs: what the probe says of the machine, and how far processes and earlier runs differ.
#pragma once

#include <numeric>
#include <span>

#include <warptune/detail/report/metrics.hpp>

namespace warptune::detail {

inline bool is_probed(const benchmark& result) {
  return result.probe_ms.size() == result.result.samples_ms.size() &&
         result.probe_ms.size() >= drift_rules::least_calm && *std::ranges::min_element(result.probe_ms) > 0;
}

/// The process that took each sample. A result that does not say is cut into thirds, if those have ten samples each.
inline std::vector<std::size_t> processes_of(const benchmark& result) {
  const std::size_t count = result.result.samples_ms.size();
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < result.processes.size(); ++i)
    all.insert(all.end(), std::min(result.processes[i], count + 1 - all.size()), i);
  if (all.size() == count) return all;
  all.clear();
  for (std::size_t i = 0; i < count; ++i) all.push_back(count < 30 ? 0 : 3 * i / count);
  return all;
}

/// The probe's time at the machine's best, which two lucky probes cannot set.
inline double fastest_probe(const benchmark& result) {
  std::vector<double> probes = result.probe_ms;
  std::nth_element(probes.begin(), probes.begin() + 2, probes.end());
  return probes[2];
}

/// The slowest probe at which the run's samples still count as calm.
inline double calm_limit(const benchmark& result) {
  std::vector<double> probes = result.probe_ms;
  std::ranges::sort(probes);
  return std::max(drift_rules::calm * fastest_probe(result), probes[drift_rules::least_calm - 1]);
}

/// The result's times, with only the samples whose probe took at most `limit_ms`.
inline benchmark calm_part(const benchmark& result, double limit_ms) {
  benchmark part;
  part.result = result.result;
  part.result.samples_ms.clear();
  const std::vector<std::size_t> processes = processes_of(result);
  for (std::size_t i = 0; i < processes.size(); ++i) {
    if (result.probe_ms[i] > limit_ms) continue;
    part.result.samples_ms.push_back(result.result.samples_ms[i]);
    part.probe_ms.push_back(result.probe_ms[i]);
    part.processes.resize(processes[i] + 1);
    ++part.processes.back();
  }
  // A few disturbed samples do not move a median, and then the figure stays the one that the records show.
  const double time = median(part.result.samples_ms);
  if (time > 0 && std::abs(time / result.result.time_ms() - 1) > 0.002) part.result.measured_ms = time;
  return part;
}

/// The result's time over that of another in the same round, as if that were a time. Nothing if they are not paired.
inline std::optional<benchmark> relative_to(const benchmark& result, const benchmark* other) {
  const std::vector<double>& own = result.result.samples_ms;
  if (other == nullptr || own.empty() || other->result.samples_ms.size() != own.size()) return std::nullopt;
  benchmark made;
  made.processes = result.processes;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const double beside = other->result.samples_ms[i];
    made.result.samples_ms.push_back(beside > 0 ? own[i] / beside : 0);
  }
  made.result.measured_ms = time_if_positive(median(made.result.samples_ms));
  return made.timed() ? std::optional(made) : std::nullopt;
}

/// What the processes' own offsets add to the variance of the logarithm of a result's time.
inline double process_variance(const benchmark& result) {
  const std::vector<std::size_t> processes = processes_of(result);
  std::vector<std::vector<double>> groups(processes.empty() ? 0 : processes.back() + 1);
  for (std::size_t i = 0; i < processes.size(); ++i) {
    if (result.result.samples_ms[i] > 0) groups[processes[i]].push_back(std::log(result.result.samples_ms[i]));
  }
  std::erase_if(groups, [](const std::vector<double>& each) { return each.size() < 3; });
  if (groups.size() < 2) return 0;
  std::vector<double> centres;
  double by_chance = 0;  // the variance that each process's own noise gives its median, added up
  for (std::vector<double>& each : groups) {
    const double centre = centres.emplace_back(median(each));
    for (double& one : each) one = std::abs(one - centre);
    by_chance += std::pow(1.2533 * 1.4826 * median(each), 2) / static_cast<double>(each.size());
  }
  // Of five or more, one process that is far off moves the result's median no more than any other does.
  std::ranges::sort(centres);
  if (centres.size() >= 5) centres.back() = centres[centres.size() - 2];
  const auto count = static_cast<double>(centres.size());
  const double mean = std::accumulate(centres.begin(), centres.end(), 0.0) / count;
  double squares = 0;
  for (const double each : centres) squares += (each - mean) * (each - mean);
  return std::max(0.0, squares / (count - 1) - by_chance / count) / count;
}

/// Only so many of the latest runs say what the noise between runs is now.
template <class Run>
std::span<const Run> recent(std::span<const Run> history) {
  return history.last(std::min<std::size_t>(history.size(), 20));
}

/// Each run's time from its calm samples, and 0 for a run without a time.
inline std::vector<double> calm_times(std::span<const benchmark* const> history) {
  std::vector<double> times;
  times.reserve(history.size());
  for (const benchmark* each : history) {
    if (each->timed() && is_probed(*each)) {
      times.push_back(calm_part(*each, calm_limit(*each)).result.time_ms());
    } else {
      times.push_back(each->result.measured_ms.value_or(0));
    }
  }
  return times;
}

/// The typical relative step from one run to the next, among the recent `times`; 0 with under four steps.
/// Noise goes both ways and real changes are few, so it is the smaller of the median steps up and down.
inline double run_noise_of(std::span<const double> times) {
  std::vector<double> up;
  std::vector<double> down;
  double last = 0;
  for (const double time : recent(times)) {
    if (time == 0) continue;
    if (last > 0) (time > last ? up : down).push_back(std::abs(std::log(time / last)));
    last = time;
  }
  if (up.size() + down.size() < 4 || up.empty() || down.empty()) return 0;
  std::ranges::sort(up);
  std::ranges::sort(down);
  return 1.4826 * std::min(up[(up.size() - 1) / 2], down[(down.size() - 1) / 2]);
}

}  // namespace warptune::detail
