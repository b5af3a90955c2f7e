#include "../support/process.hpp"

TEST_CASE("plan says that its estimates do not replace a heuristic, and its records alone give its header") {
  const scratch own;
  const scratch alone;
  const std::string records = own / "r.jsonl";
  const ended planned = run(
      {fixture("tune_cuda_incumbent"), "plan", "--arch", paths::arch, "--records", records, "--header", own / "t.hpp"});
  CHECK_THAT(planned.ok().out, mentions("An estimate never replaces the heuristic"));
  run({built("warptune"), "emit", records, "--output", alone / "t.hpp"}).ok();
  CHECK(alone.read("t.hpp") == own.read("t.hpp"));

  const json said =
      run({built("warptune"), "lookup", records, "--json", "--arch", paths::arch, "--size=n=100"}).value();
  CHECK(said["level"] == "heuristic");
  CHECK(said["config"]["block"] == 32);
}

TEST_CASE("a heuristic's config that is under the occupancy floor gives way, until the floor is gone") {
  const scratch own;
  const std::string records = own / "r.jsonl";
  const auto block_with = [&](const words& options) {
    run(on_stand_in("86") + words{fixture("tune_cuda_incumbent"), "tune", "--records", records, "--size=n=100"} +
        options)
        .ok();
    const json said =
        run({built("warptune"), "lookup", records, "--json", "--arch=86", "--size=n=100", "--allow-simulated"}).value();
    return said["config"]["block"];
  };
  CHECK(block_with({"--min-occupancy", "90"}) == 256);
  const std::string before = read_file(records);
  CHECK(block_with({"--min-occupancy", "90"}) == 256);
  CHECK(read_file(records) == before);
  block_with({});
  const std::vector<json> decisions = json_lines(records, "decision");
  CHECK(decisions.back()["baselines"][0]["name"] == "the heuristic");
}
