// What both backends must make of the faulty candidates in tuners/faults.hpp.
#pragma once

#include "../support/process.hpp"

/// Gives each candidate's "status: reason".
inline std::map<std::string, std::string> check_faults(const words& tuner) {
  const scratch folder;
  const json report =
      run(tuner + words{"tune", "--kernel", "twice", "--json", "--timeout", "2s", "--records", folder / "r.jsonl"})
          .value();
  CHECK(report["results"][0]["config"]["kind"] == "fast");
  std::map<std::string, std::string> results;
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) {
    results[each["config"]["kind"].get<std::string>()] =
        each["status"].get<std::string>() + ": " + each.value("reason", "");
  }
  CHECK(results.size() == 11);
  CHECK(results["fast"] == "ok: ");
  CHECK_THAT(results["crash"], mentions("crash: "));
  CHECK_THAT(results["hang"], mentions("timeout: still running after 2.00 s"));
  CHECK_THAT(results["nothing"], mentions("wrong_result: ") && mentions("value 0 was never written"));
  CHECK_THAT(results["past_end"], mentions("wrong_result: ") && mentions("wrote past the end of buffer 1 (output)"));
  CHECK_THAT(results["before_start"], mentions("wrong_result: ") && mentions("wrote before the start"));
  CHECK_THAT(results["nan"], mentions("wrong_result: ") && mentions("value 5 is nan"));
  CHECK_THAT(results["whole_tiles"], mentions("wrong_result: at n=1021"));
  CHECK_THAT(results["spoils_input"], mentions("wrong_result: ") && mentions("changed buffer 2 (input)"));
  return results;
}
