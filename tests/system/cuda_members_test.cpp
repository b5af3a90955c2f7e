#include "on_demand.hpp"

TEST_CASE("a CUDA member that is compiled on demand runs on several devices, with its constants and its baseline") {
  const scratch folder;
  const words tuner =
      on_stand_in(fmt::format("{0};{0}", paths::arch)) + with_cache(folder) + words{fixture("tune_many")};
  const words member = {"--key", "type=float", "--key", "offset=42"};
  const ended planned = run(tuner + words{"plan", "--json"} + member);
  CHECK_THAT(planned.err, mentions("compiling 1 member of many"));
  CHECK(planned.value()["kernels"][0]["candidates"][1]["registers"] > 0);

  const std::string records = folder / "r.jsonl";
  const ended tuned =
      run(tuner + words{"tune", "--device", "all", "--records", records, "--validation-time", "0.1s"} + member);
  CHECK_THAT(tuned.ok().err, !mentions("member of many"));
  const std::vector<json> measured = json_lines(records, "measurement");
  REQUIRE(measured.size() == 2);
  for (const json& each : measured) {
    CHECK(each["keys"] == json{{"type", "float"}, {"offset", 42}});
    CHECK((each.contains("time_ms") && each.contains("identity")));
  }
  CHECK(json_lines(records, "decision").at(0)["baselines"][0]["name"] == "plain");
  CHECK(json_lines(records, "fingerprint").size() == 1);
}
