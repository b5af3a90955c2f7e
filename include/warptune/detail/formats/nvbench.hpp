// Reads NVBench's JSON, which keeps a mean, a deviation and a count of each state's samples.
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

/// The value of the state's summary `tag`, or 0.
inline double nvbench_summary(const json& state, std::string_view tag) {
  for (const json& each : elements(state, "summaries")) {
    if (member_or<std::string>(each, "tag", "") != tag) continue;
    for (const json& datum : elements(each, "data")) {
      if (lowered(trimmed(member_or<std::string>(datum, "name", ""))) != "value") continue;
      const json value = datum.value("value", json());
      // The deviation of too few samples is written as infinite, or as null.
      if (value.is_null() || value == "inf") return 0;
      const auto number = loose_number(value);
      if (!number || *number < 0) refuse("{} is {}, which is no amount", tag, printable(json_text(value)));
      return *number;
    }
    refuse("the summary {} has no datum named 'value'", tag);
  }
  return 0;
}

/// NVBench writes a state that threw as skipped. It also throws to skip a state that is faster than --skip-time.
inline outcome nvbench_skip(const std::string& reason) {
  const bool threw = lowered(trimmed(reason)).starts_with("unexpected error") && !contains(reason, "skip_time");
  return failed(threw ? status::launch_error : status::pruned, reason);
}

inline void read_nvbench_times(const json& state, benchmark& made, reader_notes& notes) {
  if (member_or(state, "is_skipped", false)) {
    made.result = nvbench_skip(member_or<std::string>(state, "skip_reason", ""));
    return;
  }
  for (const auto& [mode, timer, cache] :
       {std::tuple{"cold", "gpu", "cold"}, {"batch", "gpu", "warm"}, {"cpu_only", "cpu", ""}}) {
    const auto summary = [&, prefix = fmt::format("nv/{}/", mode)](const std::string& tag) {
      return nvbench_summary(state, prefix + tag);
    };
    const double seconds = summary(fmt::format("time/{}/mean", timer));
    if (seconds == 0) continue;
    made.where.how.cache = cache;
    made.is_mean = true;
    if (made.where.how.cache == "cold" && nvbench_summary(state, "nv/batch/time/gpu/mean") > 0)
      notes.unused.count("batch time", "beside a cold one");
    made.result = timed_outcome(1e3 * seconds);
    made.noise = summary(fmt::format("time/{}/stdev/relative", timer));
    if (made.noise > 0) made.summarized = std::llround(summary("sample_size"));
    made.work = {rounded(seconds * summary("bw/item_rate")), rounded(seconds * summary("bw/global/bytes_per_second"))};
    return;
  }
  made.result = failed(status::unstable, "it is not skipped, and has no summary tagged nv/cold/time/gpu/mean");
  notes.warnings.insert(printable(made.where.kernel.text()) + " has a state with no time: " + made.result.reason);
}

/// Axes that are counts become the problem's sizes, and the others its subject.
inline void read_nvbench_axes(const json& state, benchmark& made) {
  fields others;
  for (const json& axis : elements(state, "axis_values")) {
    const auto name = member_as<std::string>(axis, "name");
    const scalar value = loose_scalar(member(axis, "value"), name);
    const auto* whole = std::get_if<std::int64_t>(&value);
    (whole != nullptr && *whole >= 0 ? made.where.problem : others).push_back({name, value});
  }
  made.subject = fields_text(others);
}

inline std::vector<benchmark> read_nvbench(const json& file, reader_notes& notes) {
  std::map<int, benchmark> devices = {{-1, {}}};
  devices[-1].where.device.name = "unnamed CPU";
  std::map<std::string, int> equal;
  for_each_entry(elements(file, "devices"), "devices", [&](const json& each) {
    benchmark& made = devices[member_as<int>(each, "id")];
    const auto name = member_as<std::string>(each, "name");
    made.where.device.name = ++equal[name] == 1 ? name : fmt::format("{} #{}", name, equal[name]);
    made.where.device.arch = member_or(each, "sm_version", 0) / 10;
    made.peaks.bytes_per_second = decode_amount(each, "global_memory_bus_bandwidth");
    made.peaks.sms = member_or(each, "number_of_sms", 0);
  });
  std::vector<benchmark> all;
  for_each_entry(elements(file, "benchmarks"), "benchmarks", [&](const json& family) {
    for_each_entry(elements(family, "states"), "states", [&](const json& state) {
      const auto device = devices.find(member_or(state, "device", -1));
      if (device == devices.end()) refuse("its device is not among \"devices\"");
      benchmark& made = all.emplace_back(device->second);
      made.where.kernel = kernel_id(member_as<std::string>(family, "name"));
      made.where.how.cache = "cold";
      read_nvbench_axes(state, made);
      read_nvbench_times(state, made, notes);
    });
  });
  return all;
}

}  // namespace warptune::detail
