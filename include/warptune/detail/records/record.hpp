// The kinds of record. docs/records.md describes them as they are stored.
#pragma once

#include <set>

#include <warptune/detail/records/departure.hpp>
#include <warptune/detail/records/freshness.hpp>
#include <warptune/detail/records/launch_region.hpp>
#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/records/schema.hpp>
#include <warptune/detail/records/statistics.hpp>

namespace warptune::detail {

/// Why a config was pruned, as far as later runs have to know.
enum class prune_cause : std::uint8_t {
  other,
  valid,     // valid() rules it out at these sizes
  this_run,  // it is the heuristic's, and the next run tries it again
};

inline constexpr std::array<std::string_view, 3> prune_cause_names = {"other", "valid", "this_run"};

struct measurement {
  context where;
  fields config;
  outcome result;
  std::vector<int> only_on;  // the architectures that the config compiles for; empty for all
  prune_cause pruned_by = prune_cause::other;
};

/// A finalist, as the confirming run saw it.
struct contender {
  fields config;
  double time_ms = 0;
  estimate speedup;  // over the first baseline
  std::int64_t shared_bytes = 0;
  std::vector<int> only_on;
  timing_mode timing = {};
};

struct baseline_time {
  std::string name;
  double time_ms = 0;
  timing_mode timing = {};
};

/// The result of a confirming run. A tie only notes which challengers failed; headers never read it.
struct decision {
  context where;
  bool tie = false;
  std::vector<contender> contenders;  // the winner first
  std::vector<baseline_time> baselines;
  double least_occupancy = 0;                // the floor that the winner had to meet
  std::optional<double> target_weight = {};  // of these sizes, if the winner is the one config for all sizes
  std::string vllm_table = {};  // the JSON of an imported table, on the first of the decisions that came from it
};

/// What one call does, and how often the user says that it is made.
struct workload {
  double items = 0;
  double bytes = 0;
  double flops = 0;
  double calls = 1;
};

/// What a profiler saw, as percentages of the device's peaks. 0 where it is not known.
struct achieved_use {
  double occupancy = 0;
  double memory = 0;
  double compute = 0;
};

/// One subject's time at one problem in one run of a benchmark.
struct benchmark {
  context where;
  std::string subject;       // "tuned", "default", a baseline's name, a config, or what another tool calls the case
  bool is_baseline = false;  // it is there to be compared with, and is not what ships
  fields config;
  outcome result;
  std::int64_t summarized = 0;  // the number of samples, if only their mean and `noise` are known
  double noise = 0;
  bool is_mean = false;                // the time is a mean, and not the median
  std::vector<std::size_t> processes;  // how many of the samples each process took; empty if that is not known
  std::vector<double> probe_ms;  // beside each sample, the time of a fixed piece of work; empty if there was no probe
  double run_noise = 0;          // the relative deviation between one run and the next, from the history; never stored
  std::string baseline;          // what `speedup` is over; empty if there is none
  estimate speedup;
  workload work;
  device_peaks peaks;
  std::int64_t grid = 0;
  std::string limiter;
  achieved_use achieved;
  std::string throttled;  // why the clocks were held back; empty if they were not, or nobody knows
  std::string commit;
  std::string run;  // equal for the results of one command or file

  bool timed() const { return result.timed(); }
};

inline constexpr std::string_view profiled_mode = "profiled";

/// One of the configs of a learned table.
struct table_member {
  contender at_typical;  // its shared bytes are the most that it took at any size
  size_row typical;      // tuned sizes in the midst of those that it serves
  baseline_time baseline = {};
  bool confirmed = false;  // it has passed once more in a fresh worker, at sizes that it serves
};

struct served_size {
  size_row sizes;
  std::size_t member = 0;
  double weight = 1;
  double share = 1;           // of the best speed that was measured here
  double held_out_share = 0;  // by a table that was made without this size; 0 if it is not known
};

/// How a table's timings came about. A table that is learned again from the same code's records keeps these.
struct tuning_terms {
  bool one_search = false;  // its sizes were searched together, and so have no confirmed winners
  double least_occupancy = 0;
};

/// The configs and the rule of a kernel with many sizes, on one device. It is kept so that noise cannot change it.
struct learned_table {
  context where;  // of no one problem
  std::vector<std::string> sizes;
  std::vector<table_member> members;
  size_rule rule;
  std::vector<served_size> exceptions;  // the tuned sizes at which the rule's member would be too slow
  std::vector<served_size> tuned;
  table_quality quality;
  std::size_t tuned_count = 0;
  std::size_t timings = 0;
  std::string terms;     // the hash of the tuned sizes and the options
  std::string evidence;  // the hash of the times and the weights
  tuning_terms tuning = {};
  std::optional<departure_rule> departure = {};  // from the kernel's heuristic, if it has one

  bool awaits_confirming(const table_member& member) const { return tuning.one_search && !member.confirmed; }

  std::size_t member_for(const size_row& at) const {
    const auto found = std::ranges::find(exceptions, at, &served_size::sizes);
    return found != exceptions.end() ? found->member : config_by(rule, at);
  }
};

inline fields named_sizes(const std::vector<std::string>& names, const size_row& sizes) {
  fields named;
  for (std::size_t i = 0; i < sizes.size(); ++i) named.push_back({names[i], sizes[i]});
  return named;
}

/// Sizes at which a validation has no verdict, all for one reason.
struct size_group {
  std::string reason;
  std::vector<size_row> sizes;
};

/// The thorough check of one config on one device.
struct validation {
  context where = {};  // its problem is the one at which the config failed, and else empty
  fields config = {};
  outcome result = {};
  std::vector<std::string> sizes = {};
  std::vector<size_row> passed = {};
  std::vector<size_row> unchecked = {};  // it ran without a fault there, but nothing gave an answer to compare with
  std::vector<size_group> skipped = {};
  std::vector<size_group> bounds = {};  // a limit of the device refused its launch there
  std::int64_t launches = 0;            // that were checked
  bool unmapped_pages = false;
  bool pinned = false;                   // it was checked as the config of all sizes
  std::vector<std::string> tables = {};  // the hashes of the look-ups that gave it its sizes
  bool at_other_sizes = false;           // than those that it serves, which were out of reach
  std::vector<std::string> clears = {};  // the ids of the faults at whose sizes it has now passed

  bool ok() const { return result.state == status::ok; }

  std::set<size_row> skipped_for(std::string_view reason) const {
    const auto found = std::ranges::find(skipped, reason, &size_group::reason);
    return found != skipped.end() ? std::set(found->sizes.begin(), found->sizes.end()) : std::set<size_row>{};
  }

  /// Every size that it dealt with, in whatever way.
  std::set<size_row> covered() const {
    std::set<size_row> all(passed.begin(), passed.end());
    all.insert(unchecked.begin(), unchecked.end());
    for (const size_group& each : skipped) all.insert(each.sizes.begin(), each.sizes.end());
    for (const size_group& each : bounds) all.insert(each.sizes.begin(), each.sizes.end());
    return all;
  }
};

/// Where one config launches, as its shape or a capture of its launches has shown.
struct launch_bounds {
  context where = {};  // of no one problem
  fields config = {};
  std::vector<std::string> sizes = {};
  std::vector<launch_region> regions = {};
  std::string unknown = {};  // why there are no regions
  bool is_abrupt = false;    // somewhere outside them it exits, throws, or swallows its error
};

/// Each list is in order of time, so the last match is the current one.
struct record_set {
  std::vector<kernel_schema> schemas;
  std::vector<measurement> measurements;
  std::vector<decision> decisions;
  std::vector<benchmark> benchmarks = {};
  std::vector<learned_table> tables = {};
  std::vector<validation> validations = {};
  std::vector<launch_bounds> bounds = {};
  std::vector<fingerprint> fingerprints = {};
  std::vector<judgement> judgements = {};

  bool empty() const {
    return schemas.empty() && measurements.empty() && decisions.empty() && benchmarks.empty() && tables.empty() &&
           validations.empty() && bounds.empty() && fingerprints.empty() && judgements.empty();
  }
};

inline void move_records(record_set& from, record_set& to) {
  const auto move_all = [](auto& source, auto& target) {
    if (target.empty()) return source.swap(target);
    std::move(source.begin(), source.end(), std::back_inserter(target));
  };
  move_all(from.schemas, to.schemas);
  move_all(from.measurements, to.measurements);
  move_all(from.decisions, to.decisions);
  move_all(from.benchmarks, to.benchmarks);
  move_all(from.tables, to.tables);
  move_all(from.validations, to.validations);
  move_all(from.bounds, to.bounds);
  move_all(from.fingerprints, to.fingerprints);
  move_all(from.judgements, to.judgements);
  from = {};
}

/// "1.32x [1.30, 1.35]".
inline std::string speedup_text(const estimate& speedup) {
  const std::string value = fmt::format("{:.2f}x", speedup.value);
  return speedup.bounded() ? fmt::format("{} [{:.2f}, {:.2f}]", value, speedup.low, speedup.high) : value;
}

}  // namespace warptune::detail
