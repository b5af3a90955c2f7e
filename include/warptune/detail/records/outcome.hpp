// How a candidate ended. A bad candidate is data, never an exception that reaches the user.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warptune/detail/support/assert.hpp>

namespace warptune::detail {

enum class status : std::uint8_t {
  ok,
  pruned,
  compile_error,
  launch_error,
  wrong_result,
  crash,
  timeout,
  abandoned,
  unstable,
};

inline constexpr std::array<std::string_view, 9> status_names = {
    "ok", "pruned", "compile_error", "launch_error", "wrong_result", "crash", "timeout", "abandoned", "unstable"};

inline std::string_view name_of(status value) { return status_names[static_cast<std::size_t>(value)]; }

/// What a kernel takes from the device. All zero on the host.
struct footprint {
  int registers = 0;
  std::int64_t static_shared_bytes = 0;
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t local_bytes = 0;
  int block = 0;
  double occupancy_percent = 0;
  std::int64_t grid = 0;  // in blocks, as it was fitted to the device

  std::int64_t shared_bytes() const { return static_shared_bytes + dynamic_shared_bytes; }
};

/// How a time on a GPU departs from the device's own time for the work.
struct timing_mode {
  bool ungated = false;       // no kernel blocked the stream while the host queued, so the host's time counts too
  bool whole_device = false;  // it lies between two waits for the whole device
};

struct outcome {
  status state = status::ok;
  std::string reason;
  std::optional<double> measured_ms;  // the median, which is above 0; empty if the candidate was never timed
  std::vector<double> samples_ms;
  double anchor_ms = 0;  // the default config's time at about the same moment, which shows drift
  footprint uses;
  bool lasting = true;         // false for what holds only in this run or build, and so is never recorded
  std::uint64_t identity = 0;  // equal for candidates with the same machine code and launch shape; 0 if not known
  bool over_limit = true;      // of a launch error: false only if it is known that no limit of the device caused it
  std::string difference;      // equal for wrong results that are wrong in the same places; may be empty
  timing_mode timing;

  bool timed() const { return measured_ms.has_value(); }

  /// The time of an outcome that is known to be timed.
  double time_ms() const {
    WARPTUNE_ASSERT(timed(), "only a timed outcome is asked for its time");
    return *measured_ms;
  }
};

/// What a timer or a file gave, as an outcome's time. A reading of zero is no time.
inline std::optional<double> time_if_positive(double reading_ms) {
  if (reading_ms > 0) return reading_ms;
  return std::nullopt;
}

/// Whether the outcome shows a bug in the candidate, and not a limit of one device or a trouble of one run.
inline bool is_fault(const outcome& result) {
  if (!result.lasting) return false;
  if (result.state == status::launch_error) return !result.over_limit;
  return result.state == status::wrong_result || result.state == status::crash || result.state == status::timeout;
}

/// Whether the tuner stopped the candidate's first launch, and so never saw it end.
inline bool was_stopped(const outcome& result) {
  return result.state == status::abandoned && result.samples_ms.empty();
}

inline outcome failed(status state, std::string reason, bool lasting = true) {
  outcome result;
  result.lasting = lasting;
  result.state = state;
  result.reason = std::move(reason);
  return result;
}

/// Thrown inside a worker process when a candidate fails.
struct candidate_failure {
  status state;
  std::string reason;
  bool lasting = true;  // these three are as in `outcome`
  bool over_limit = false;
  std::string difference = {};

  /// The same failure, with the circumstances before its reason.
  candidate_failure after(const std::string& circumstances) const {
    candidate_failure told = *this;
    told.reason = circumstances + ": " + reason;
    return told;
  }
};

inline outcome failed(const candidate_failure& failure) {
  outcome result = failed(failure.state, failure.reason, failure.lasting);
  result.over_limit = failure.over_limit;
  result.difference = failure.difference;
  return result;
}

}  // namespace warptune::detail
