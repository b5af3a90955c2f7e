// Ranks kernels and problems by their share of a device's time, and by what could still be gained.
#pragma once

#include <unordered_map>

#include <warptune/detail/report/metrics.hpp>
#include <warptune/detail/report/results.hpp>

namespace warptune::detail {

/// Reads "PATTERN=COUNT", and holds each to matching something. Of several that match, the last counts.
inline void set_calls(std::vector<benchmark>& results, const std::vector<std::string>& given) {
  for (const std::string& each : given) {
    const std::size_t equals = each.rfind('=');
    const auto calls = equals == std::string::npos ? std::nullopt : to_number<double>(each.substr(equals + 1));
    if (!calls || *calls < 0 || *calls > 1e15)
      refuse("--calls needs PATTERN=COUNT, such as scale=200 or scale/n=4096=200, not '{}'", printable(each));
    const std::string pattern(trimmed(each.substr(0, equals)));
    bool used = false;
    for (benchmark& result : results) {
      const auto matches_with = [&](const char* rest) { return matches(pattern + rest, name_of(result)); };
      if (!matches_with("") && !matches_with("/*") && !matches_with("<*")) continue;
      result.work.calls = *calls;
      used = true;
    }
    if (!used) refuse("--calls '{}' matches no result", printable(each));
  }
}

struct hotspot {
  const benchmark* result;
  diagnosis why;
  double share_percent = 0;         // of the time of all that runs in the same place
  double gain_percent = 0;          // of that time too
  double kernel_share_percent = 0;  // of all problems of the kernel, or of its family

  double total_ms() const { return result->result.time_ms() * result->work.calls; }
};

/// In order of place, and there of time or of gain. Baselines do not ship, so they take no time.
inline std::vector<hotspot> hotspots_of(const std::vector<benchmark>& results, bool by_gain = false) {
  std::map<std::string, std::vector<hotspot>> places;
  for (const benchmark& each : results) {
    if (each.timed() && !each.is_baseline && each.work.calls > 0)
      places[place_of(each.where)].push_back({&each, diagnose(each)});
  }
  std::vector<hotspot> all;
  for (auto& [place, own] : places) {
    double total = 0;
    std::unordered_map<std::string, double> kernels;
    for (const hotspot& each : own) {
      total += each.total_ms();
      kernels[each.result->where.kernel.name()] += each.total_ms();
    }
    for (hotspot& each : own) {
      each.share_percent = 100 * each.total_ms() / total;
      each.gain_percent = 100 * each.why.gain_ms * each.result->work.calls / total;
      each.kernel_share_percent = 100 * kernels[each.result->where.kernel.name()] / total;
    }
    std::stable_sort(own.begin(), own.end(), [&](const hotspot& a, const hotspot& b) {
      return std::pair(by_gain ? a.gain_percent : 0, a.share_percent) >
             std::pair(by_gain ? b.gain_percent : 0, b.share_percent);
    });
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace warptune::detail
