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
