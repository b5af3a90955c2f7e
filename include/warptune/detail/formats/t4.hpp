// The T4 results format of the auto-tuning community.
#pragma once

#include <numeric>

#include <warptune/detail/formats/csv_columns.hpp>
#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

/// Tuners name the kernel's time freely: "time", "TotalDuration" or "runtime_us".
inline bool is_t4_time(const std::string& name) {
  std::vector<std::string> words = title_words(name);
  if (words.size() > 1 && time_unit(words.back())) words.pop_back();
  return is_among(" time runtime duration totalduration kerneltime executiontime latency ", joined(words, ""));
}

/// The measurement of the kernel's time, or null. Of several, that which is an objective counts.
inline const json* t4_time_measurement(const json& entry) {
  const json& objectives = elements(entry, "objectives");
  const json* found = nullptr;
  for (const json& each : elements(entry, "measurements")) {
    const auto name = member_or<std::string>(each, "name", "");
    if (!is_t4_time(name)) continue;
    if (std::count(objectives.begin(), objectives.end(), name) > 0) return &each;
    if (found == nullptr || lowered(name) == "time") found = &each;
  }
  return found;
}

/// The milliseconds in the unit of a result's time measurement, if that or its name states one.
inline std::optional<double> t4_own_unit(const json& entry) {
  const json* time = t4_time_measurement(entry);
  if (time == nullptr) return std::nullopt;
  const auto unit = member_or<std::string>(*time, "unit", "");
  if (!trimmed(unit).empty()) return required_time_unit(unit);
  return time_unit(title_words(member_as<std::string>(*time, "name")).back());
}

/// The units that a file states outside the result at hand, each as its milliseconds.
struct t4_units {
  std::optional<double> of_metadata;
  std::set<double> of_results;

  double required(reader_notes& notes) const {
    if (of_metadata) return *of_metadata;
    if (of_results.size() > 1) refuse("it gives no unit, and those of the other results differ");
    if (of_results.size() == 1) return *of_results.begin();
    notes.assume_unit("milliseconds", R"(state it as in "metadata": {"timeunit": "microseconds"})");
    return 1;
  }
};

inline outcome t4_outcome(const json& entry, const t4_units& units, reader_notes& notes) {
  for (const std::string& each : member_or<std::vector<std::string>>(entry, "objectives", {})) {
    if (!is_t4_time(each)) notes.check_objective(each);
  }
  const status state = required_status(member_as<std::string>(entry, "invalidity"));
  if (state != status::ok) return failed(state, "");
  const json correctness = entry.value("correctness", json(1));
  if (loose_number(correctness) == 0.0 || correctness == false) return failed(status::wrong_result, "");

  const json* measured = t4_time_measurement(entry);
  for (const json& each : elements(entry, "measurements")) {
    if (&each != measured) notes.unused.name("measurement", member_or<std::string>(each, "name", ""));
  }
  const std::optional<double> value =
      measured != nullptr ? loose_number(measured->value("value", json())) : std::nullopt;
  const json& runtimes = elements(part_of(entry, "times"), "runtimes");
  if (!value && loose_times(runtimes, 1).empty())
    refuse("a correct result has neither a \"time\" measurement nor \"runtimes\"");

  const std::optional<double> own_unit = t4_own_unit(entry);
  const double unit = own_unit ? *own_unit : units.required(notes);
  const std::vector<double> samples = loose_times(runtimes, units.of_metadata.value_or(unit));
  const double sum = std::accumulate(samples.begin(), samples.end(), 0.0);
  outcome result = timed_outcome(value ? *value * unit : sum / static_cast<double>(samples.size()));
  if (result.state == status::ok) result.samples_ms = samples;
  return result;
}

inline std::vector<measurement> read_t4(const json& file, reader_notes& notes) {
  const json& metadata = part_of(file, "metadata");
  t4_units units;
  if (const auto unit = member_or<std::string>(metadata, "timeunit", ""); !trimmed(unit).empty())
    units.of_metadata = required_time_unit(unit);
  for_each_entry(elements(file, "results"), "results", [&](const json& entry) {
    if (foreign_status(member_or<std::string>(entry, "invalidity", "")) != status::ok) return;
    if (const std::optional<double> unit = t4_own_unit(entry)) units.of_results.insert(*unit);
  });
  context where;
  where.kernel = foreign_kernel(metadata, "kernel");
  where.device.name = member_or<std::string>(metadata, "device", "");
  if (metadata.contains("problem")) where.problem = decode_sizes(metadata["problem"], "problem");
  std::vector<measurement> all;
  for_each_entry(elements(file, "results"), "results", [&](const json& entry) {
    fields config;
    if (!member(entry, "configuration").is_object()) refuse("\"configuration\" must be an object");
    for (const auto& [name, value] : entry["configuration"].items())
      config.push_back({name, loose_scalar(value, name)});
    all.push_back({where, std::move(config), t4_outcome(entry, units, notes), {}});
  });
  return all;
}

inline std::string write_t4(const std::vector<const measurement*>& all) {
  constexpr const char* invalidities[] = {"correct", "constraints", "compile", "runtime", "correctness",
                                          "runtime", "timeout",     "correct", "correct"};
  const context& where = all.front()->where;
  json file = {{"schema_version", "1.0.0"},
               {"metadata",
                {{"timeunit", "milliseconds"},
                 {"kernel", where.kernel.name()},
                 {"device", where.device.name},
                 {"problem", encode(where.problem)}}}};
  if (where.kernel.is_member()) file["metadata"]["keys"] = encode(where.kernel.keys());
  for (const measurement* each : all) {
    const outcome& result = each->result;
    const bool timed = result.timed();
    const std::string invalidity =
        timed || result.state < status::abandoned ? invalidities[static_cast<std::size_t>(result.state)] : "runtime";
    // Readers disagree on the name of the compile time, so both are there.
    const json times = {
        {"compilation", 0},
        {"compilation_time", 0},
        {"framework", 0},
        {"search_algorithm", 0},
        {"validation", 0},
        {"runtimes", result.samples_ms.empty() && timed ? std::vector{result.time_ms()} : result.samples_ms}};
    const json time = {{"name", "time"}, {"value", timed ? json(result.time_ms()) : json(invalidity)}, {"unit", "ms"}};
    file["results"].push_back({{"timestamp", each->where.at},
                               {"configuration", encode(each->config)},
                               {"times", times},
                               {"invalidity", invalidity},
                               {"correctness", timed ? 1 : 0},
                               {"measurements", json::array({time})},
                               {"objectives", json::array({"time"})}});
  }
  return json_text(file, 1) + '\n';
}

}  // namespace warptune::detail
