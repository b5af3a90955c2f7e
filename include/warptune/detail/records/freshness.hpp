// The records that say whether a result which was taken with other source code still holds.
#pragma once

#include <warptune/detail/records/context.hpp>
#include <warptune/detail/records/size_rule.hpp>

namespace warptune::detail {

/// In order of how much a header has to say about it.
enum class freshness : std::uint8_t {
  current,   // its machine code, its launch and its data are those that were measured
  accepted,  // they are not, and the user has taken the result for them anyway
  unknown,
  stale,
};

inline constexpr std::array<std::string_view, 4> freshness_names = {"current", "accepted", "unknown", "stale"};

inline std::string_view name_of(freshness value) { return freshness_names[static_cast<std::size_t>(value)]; }

/// Whether a result in this state fails a check.
inline bool is_outdated(freshness state) { return state >= freshness::unknown; }

struct config_fingerprint {
  fields config;
  std::string machine_code;
  std::string launch;  // its shapes, its arguments and its data

  friend bool operator==(const config_fingerprint&, const config_fingerprint&) = default;
};

/// What ran when a device's results were taken with the source code `where.code_hash`.
struct fingerprint {
  context where = {};       // of no one problem
  std::string target = {};  // "compute_80,sm_86"; empty for a device without architectures
  std::string host = {};    // the kind of processor that its host code was compiled for; empty if it has none
  std::vector<std::string> sizes = {};
  std::vector<size_row> problems = {};  // those that each `launch` covers
  std::vector<config_fingerprint> configs = {};
  bool accepted = false;  // this is not what ran, but what the user has accepted those results for
};

struct config_verdict {
  fields config;
  freshness state = freshness::unknown;

  friend bool operator==(const config_verdict&, const config_verdict&) = default;
};

/// How a device's results of the source code `where.code_hash` stand under the source code `under`.
struct judgement {
  context where = {};  // of no one problem
  std::string under = {};
  std::vector<config_verdict> verdicts = {};
};

}  // namespace warptune::detail
