// Reads Google Benchmark's JSON. The repetitions of a benchmark are its samples.
#pragma once

#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

/// The host's name would differ between equal CI runners, and the clock rate between runs, so neither is part of it.
inline std::string google_benchmark_device(const json& about) {
  if (about.contains("device") && about["device"].is_string()) return about["device"].get<std::string>();
  if (!about.contains("num_cpus")) return "unnamed CPU";
  const json& caches = elements(about, "caches");
  const std::string cores = counted(member_as<std::int64_t>(about, "num_cpus"), "core");
  if (caches.empty()) return "CPU with " + cores;
  return fmt::format("CPU with {} and {:g} MiB of cache", cores, member_or(caches.back(), "size", 0.0) / 0x1p20);
}

class google_benchmark_case {
 public:
  void add(const json& entry, const std::string& name) {
    const std::string aggregate = member_or<std::string>(entry, "aggregate_name", "");
    if (member_or(entry, "error_occurred", false)) {
      fault_ = failed(status::launch_error, member_or<std::string>(entry, "error_message", ""));
      return;
    }
    if (member_or(entry, "skipped", false)) {
      if (!fault_) fault_ = failed(status::pruned, member_or<std::string>(entry, "skip_message", ""));
      return;
    }
    if (!aggregate.empty() && aggregate != "mean" && aggregate != "median" && aggregate != "stddev") return;
    const double factor = required_time_unit(member_as<std::string>(entry, "time_unit"));
    member(entry, "real_time");
    const double time = factor * decode_amount(entry, "real_time");
    if (aggregate == "median") {
      median_ms_ = time;
      return;
    }
    if (aggregate == "stddev") {
      deviation_ms_ = time;
      repetitions_ = member_or<std::int64_t>(entry, "repetitions", 0);
      return;
    }
    if (aggregate.empty()) samples_ms_.push_back(time);
    mean_ms_ = time;
    // Its rates are for each second of CPU time, unless the name says otherwise.
    const bool by_wall = contains(name, "/real_time") || contains(name, "/manual_time") || !entry.contains("cpu_time");
    const double seconds = (by_wall ? time : factor * decode_amount(entry, "cpu_time")) / 1e3;
    const auto each_call = [&](const char* rate) { return rounded(decode_amount(entry, rate) * seconds); };
    work_ = {each_call("items_per_second"), each_call("bytes_per_second"), each_call("flops_per_second")};
  }

  /// False for a row that is no time, such as a fitted complexity.
  bool fill(benchmark& made) const {
    made.work = work_;
    if (fault_ || (!mean_ms_ && !median_ms_)) {
      made.result = fault_.value_or(outcome{});
      return fault_.has_value();
    }
    const double time = samples_ms_.empty() ? median_ms_.value_or(mean_ms_.value_or(0)) : median(samples_ms_);
    made.is_mean = samples_ms_.empty() && !median_ms_;
    made.result = time > 0 ? timed_outcome(time) : failed(status::unstable, "the timer reads zero");
    if (samples_ms_.size() > 1) made.result.samples_ms = samples_ms_;
    if (samples_ms_.empty() && time > 0)
      std::tie(made.summarized, made.noise) = std::pair(repetitions_, deviation_ms_ / time);
    return true;
  }

 private:
  std::vector<double> samples_ms_;
  std::optional<double> mean_ms_;
  std::optional<double> median_ms_;
  double deviation_ms_ = 0;
  std::int64_t repetitions_ = 0;
  workload work_;
  std::optional<outcome> fault_;
};

inline void note_counters(const json& entry, reader_notes& notes) {
  constexpr std::string_view known =
      " family_index per_family_instance_index repetitions repetition_index threads iterations real_time cpu_time "
      "items_per_second bytes_per_second flops_per_second cpu_coefficient real_coefficient rms ";
  for (const auto& [key, value] : entry.items()) {
    if (value.is_number() && !is_among(known, key)) notes.unused.name("counter", key);
  }
}

inline std::vector<benchmark> read_google_benchmark(const json& file, reader_notes& notes) {
  const json& about = part_of(file, "context");
  // Benchmarks may share a name. Then their indices differ, or the count of repetitions starts again.
  std::map<std::tuple<std::string, int, int>, std::size_t> places;
  std::vector<std::pair<std::string, google_benchmark_case>> cases;
  for_each_entry(elements(file, "benchmarks"), "benchmarks", [&](const json& entry) {
    const std::string name = member_or(entry, "run_name", member_as<std::string>(entry, "name"));
    const auto [found, added] = places.try_emplace(
        {name, member_or(entry, "family_index", 0), member_or(entry, "per_family_instance_index", 0)});
    if (added || (member_or(entry, "repetition_index", 1) == 0 && !entry.contains("aggregate_name") &&
                  !entry.contains("family_index"))) {
      found->second = cases.size();
      cases.emplace_back(name, google_benchmark_case());
    }
    cases[found->second].second.add(entry, name);
    note_counters(entry, notes);
  });
  benchmark shared;
  shared.where.device.name = google_benchmark_device(about);
  shared.where.how.set_mode(member_or<std::string>(about, "cache", ""));
  if (member_or<std::string>(about, "source", "") == "simulated") shared.where.source = origin::simulated;
  const auto date = member_or<std::string>(about, "date", "");
  if (const std::optional<std::time_t> seconds = seconds_of(date)) {
    shared.where.at = timestamp({*seconds, 0});
  } else if (!date.empty()) {
    notes.warnings.insert(
        fmt::format("its date '{}' is left out, as it is not like 2025-03-31T14:00:00", printable(date)));
  }
  shared.commit = member_or<std::string>(about, "commit", "");
  std::vector<benchmark> all;
  for (const auto& [name, read] : cases) {
    benchmark made = shared;
    made.where.kernel = kernel_id(name.substr(0, name.find('/')));
    made.subject = name.substr(std::min(name.size(), made.where.kernel.name().size() + 1));
    if (read.fill(made)) {
      all.push_back(std::move(made));
    } else {
      notes.unused.count("row", "without a time, such as a fitted complexity");
    }
  }
  return all;
}

}  // namespace warptune::detail
