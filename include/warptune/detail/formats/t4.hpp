// The T4 results format of the auto-tuning community.
#pragma once

#include <numeric>

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

inline outcome t4_outcome(const json& entry, double factor, reader_notes& notes) {
  for (const json& each : elements(entry, "objectives")) notes.check_objective(each.get<std::string>());
  const status state = required_status(member_as<std::string>(entry, "invalidity"));
  if (state != status::ok) return failed(state, "");
  if (loose_number(entry.value("correctness", json(1))) == 0.0 || entry.value("correctness", json(1)) == false)
    return failed(status::wrong_result, "");
  const std::vector<double> samples = loose_times(elements(entry.value("times", json::object()), "runtimes"), factor);
  std::optional<double> time;
  for (const json& each : elements(entry, "measurements")) {
    const std::string unit = member_or<std::string>(each, "unit", "");
    const auto value = loose_number(each.value("value", json()));
    const std::string name = member_or<std::string>(each, "name", "");
    if (lowered(trimmed(name)) != "time") {
      notes.unused.name("measurement", name);
    } else if (value) {
      time = *value * (trimmed(unit).empty() ? factor : required_time_unit(unit));
    }
  }
  if (!time && samples.empty()) refuse("a correct result has neither a \"time\" measurement nor \"runtimes\"");
  outcome result = timed_outcome(
      time ? *time : std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size()));
  if (result.state == status::ok) result.samples_ms = samples;
  return result;
}

inline std::vector<measurement> read_t4(const json& file, reader_notes& notes) {
  const json metadata = file.value("metadata", json::object());
  const double factor = required_time_unit(member_or<std::string>(metadata, "timeunit", "ms"));
  context where;
  where.kernel = foreign_kernel(metadata, "kernel");
  where.device.name = member_or<std::string>(metadata, "device", "");
  if (metadata.contains("problem")) where.problem = decode_sizes(metadata["problem"], "problem");
  std::vector<measurement> all;
  for_each_entry(elements(file, "results"), "results", [&](const json& entry) {
    fields config;
    for (const auto& [name, value] : member(entry, "configuration").items())
      config.push_back({name, loose_scalar(value, name)});
    all.push_back({where, std::move(config), t4_outcome(entry, factor, notes), {}});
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
