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
