// The kinds of record. docs/records.md describes them as they are stored.
#pragma once

#include <warptune/measure/device.hpp>
#include <warptune/measure/outcome.hpp>
#include <warptune/measure/statistics.hpp>
#include <warptune/records/fields.hpp>

namespace warptune::detail {

enum class origin : std::uint8_t { measured, imported, simulated, estimated };

inline constexpr std::array<std::string_view, 4> origin_names = {"measured", "imported", "simulated", "estimated"};

inline std::string_view name_of(origin value) { return origin_names[static_cast<std::size_t>(value)]; }

/// Where and when a time was taken.
struct context {
  std::string kernel;
  device_info device;
  fields problem;
  std::string cache;  // "cold" or "warm"; empty when it is not known
  std::string code;   // the hash of all that shapes the code
  std::string toolchain;
  origin source = origin::measured;
  std::string at;

  /// Equal for times that may be compared with each other.
  std::string key() const {
    return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", kernel, device.name, device.arch, cache, code, name_of(source),
                       fields_key(problem));
  }
};

struct measurement {
  context where;
  fields config;
  outcome result;
  std::vector<int> only_on;  // the architectures that the config compiles for; empty for all
};

/// A finalist, as the confirming run saw it.
struct contender {
  fields config;
  double time_ms = 0;
  estimate speedup;  // over the first baseline
  std::int64_t shared_bytes = 0;
  std::vector<int> only_on;
};

struct baseline_time {
  std::string name;
  double time_ms = 0;
};

/// The result of a confirming run. A tie only notes which challengers failed; headers never read it.
struct decision {
  context where;
  bool tie = false;
  std::vector<contender> contenders;  // the winner first
  std::vector<baseline_time> baselines;
  double least_occupancy = 0;  // the floor that the winner had to meet
};

struct schema_parameter {
  std::string name;
  std::string member;
  std::string enum_type;  // empty unless the member is an enum
  std::vector<scalar> values;
};

struct schema_problem {
  fields sizes;
  double weight = 1;
  double bytes = 0;
  double flops = 0;
};

/// A kernel's C++ names and default config: what a header needs, so that writing one needs no source.
struct schema {
  std::string kernel;
  std::string code;
  std::string config_type;  // empty when the header has to define the struct
  std::string include;
  std::vector<schema_parameter> parameters;  // in the order of the struct's members
  fields baseline;
  std::vector<std::string> sizes;
  std::vector<schema_problem> problems;
  int valid_sizes = -1;  // how many sizes the user's valid() takes; -1 if there is none
  std::string cache;     // the mode that the kernel is measured in unless the user says otherwise
  std::string at;
};

/// Each list is in order of time, so the last match is the current one.
struct record_set {
  std::vector<schema> schemas;
  std::vector<measurement> measurements;
  std::vector<decision> decisions;
};

}  // namespace warptune::detail
