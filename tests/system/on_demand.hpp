// Helpers for tests of tuners that compile their variants on demand.
#pragma once

#include "../support/process.hpp"

inline words with_cache(const scratch& folder) { return {"env", "WARPTUNE_CACHE_DIR=" + folder / "cache"}; }

/// Each recorded config, as its values with commas between, and its "status: reason".
inline std::map<std::string, std::string> recorded(const std::string& file) {
  std::map<std::string, std::string> results;
  for (const json& each : json_lines(file, "measurement")) {
    words values;
    for (const json& value : each["config"]) values.push_back(value.dump());
    results[joined(values, ",")] = each["status"].get<std::string>() + ": " + each.value("reason", "");
  }
  return results;
}

inline int timed_in(const json& result) {
  const json& statuses = result["statuses"];
  return statuses.value("ok", 0) + statuses.value("abandoned", 0) + statuses.value("unstable", 0);
}

/// How often the recorded measurements turn from one problem to another: once, if two are searched one by one.
inline int turns_between_problems(const std::string& file) {
  const std::vector<json> all = json_lines(file, "measurement");
  int turns = 0;
  for (std::size_t i = 1; i < all.size(); ++i) turns += all[i]["problem"] != all[i - 1]["problem"] ? 1 : 0;
  return turns;
}

/// Eight variants, for 16 configs at each of two sizes. Even the default config has to be compiled.
inline words tune_triple(const std::string& records) {
  return {fixture("tune_cuda_macros"), "tune", "--json", "--records", records};
}
