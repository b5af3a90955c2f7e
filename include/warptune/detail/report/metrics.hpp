// What follows from a result: latency, throughput, its place under the roofline, and what bounds it.
#pragma once

#include <warptune/detail/occupancy/advice.hpp>
#include <warptune/detail/records/record.hpp>

namespace warptune::detail {

/// The value that `share` of the sorted `values` do not pass.
inline double percentile(const std::vector<double>& sorted, double share) {
  const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(sorted.size()) - 1e-9));
  return sorted[std::clamp<std::size_t>(rank, 1, sorted.size()) - 1];
}

/// All but the median are 0 or unbounded where the samples are not known.
struct latency {
  estimate median_ms;
  double p95_ms = 0;
  double p99_ms = 0;
  double noise = 0;  // the relative standard deviation, from the median deviation, so that an outlier cannot rule it
  std::int64_t samples = 0;
};

inline latency latency_of(const benchmark& result) {
  const double time = result.result.measured_ms.value_or(0);
  std::vector<double> sorted = result.result.samples_ms;
  if (sorted.size() < 2 || time <= 0) {
    const double error = result.noise / std::sqrt(static_cast<double>(result.summarized));
    const double reach = result.summarized > 1 ? student_quantile(0.025, result.summarized) * error : 0;
    return {reach > 0 ? estimate{time, time * (1 - reach), time * (1 + reach)} : estimate{time}, 0, 0, result.noise,
            result.summarized};
  }
  std::sort(sorted.begin(), sorted.end());
  latency made{median_estimate(sorted), percentile(sorted, 0.95), percentile(sorted, 0.99), 0,
               static_cast<std::int64_t>(sorted.size())};
  made.median_ms.value = time;
  for (double& each : sorted) each = std::abs(each - time);
  made.noise = 1.4826 * median(std::move(sorted)) / time;
  return made;
}

/// 0 wherever a count or a peak is not known.
struct rates {
  double items = 0;
  double bytes = 0;
  double flops = 0;
  double bandwidth_percent = 0;
  double compute_percent = 0;
  double intensity = 0;  // operations for each byte

  double roofline_percent() const { return std::max(bandwidth_percent, compute_percent); }
};

inline rates rates_of(const benchmark& result) {
  const auto ratio = [](double a, double b) { return b > 0 ? a / b : 0; };
  const double seconds = result.result.measured_ms.value_or(0) / 1e3;
  rates made{ratio(result.work.items, seconds), ratio(result.work.bytes, seconds), ratio(result.work.flops, seconds)};
  made.bandwidth_percent = 100 * ratio(made.bytes, result.peaks.bytes_per_second);
  made.compute_percent = 100 * ratio(made.flops, result.peaks.flops_per_second);
  made.intensity = ratio(result.work.flops, result.work.bytes);
  return made;
}

inline kernel_needs needs_of(const footprint& uses) {
  return {uses.block, uses.registers, uses.static_shared_bytes, uses.dynamic_shared_bytes};
}

inline std::string limiter_of(const benchmark& result) {
  const architecture* arch = find_architecture(result.where.device.arch);
  if (!result.limiter.empty() || arch == nullptr || result.result.uses.block <= 0) return result.limiter;
  return joined(limiters_of(occupancy_of(*arch, needs_of(result.result.uses))), ", ");
}

/// The achieved occupancy if a profiler saw it. Else the theoretical one, or less if the grid cannot fill the device.
inline double effective_occupancy(const benchmark& result) {
  if (result.achieved.occupancy > 0) return result.achieved.occupancy;
  const footprint& uses = result.result.uses;
  const architecture* arch = find_architecture(result.where.device.arch);
  if (arch == nullptr || result.grid == 0 || result.peaks.sms == 0) return uses.occupancy_percent;
  return std::min(uses.occupancy_percent,
                  100.0 * static_cast<double>(result.grid) * uses.block / result.peaks.sms / arch->threads_per_sm);
}

struct diagnosis {
  std::string_view bound;  // memory, compute, occupancy or launch; empty if nothing is known
  double gain_ms = 0;      // what one call would save at the device's peaks
};

inline diagnosis diagnose(const benchmark& result) {
  const rates now = rates_of(result);
  const double time = result.result.measured_ms.value_or(0);
  const bool profiled = result.achieved.memory > 0 || result.achieved.compute > 0;
  const double memory = profiled ? result.achieved.memory : now.bandwidth_percent;
  const double compute = profiled ? result.achieved.compute : now.compute_percent;
  const double used = std::max(memory, compute);
  const double occupancy = effective_occupancy(result);
  const double gain = used > 0 ? std::max(0.0, time - std::max(time * used / 100, result.peaks.launch_ms)) : 0;
  if (time <= 0) return {};
  // Nsight Compute also takes a kernel under 60% of both peaks to be held back by something else.
  if (used < 60 && time <= 2 * result.peaks.launch_ms) return {"launch", gain};
  if (used < 60 && occupancy > 0 && occupancy < 50) return {"occupancy", gain};
  return {used == 0 ? "" : memory >= compute ? "memory" : "compute", gain};
}

}  // namespace warptune::detail
