#include "../support/process.hpp"

TEST_CASE("a Slurm array gives the shard, wherever it starts, and shards share a budget") {
  const scratch folder;
  const auto task = [&](const std::string& id, const std::string& count, const words& more = {}) {
    return run(words{"env", "SLURM_ARRAY_TASK_MIN=0", "SLURM_ARRAY_TASK_MAX=4", "SLURM_ARRAY_TASK_STEP=2",
                     "SLURM_ARRAY_TASK_ID=" + id, "SLURM_ARRAY_TASK_COUNT=" + count, fixture("tune_sleeper"), "tune",
                     "--budget", "10", "--records", folder / "r.jsonl"} +
               more);
  };
  CHECK_THAT(task("0", "3").ok().out, mentions("4 measured") && mentions("shard 1 of 3"));
  CHECK_THAT(task("2", "3").ok().out, mentions("3 measured") && mentions("shard 2 of 3"));
  CHECK_THAT(task("4", "3").ok().out, mentions("3 measured") && mentions("shard 3 of 3"));
  CHECK(json_lines(folder / "r.jsonl", "decision").empty());
  CHECK_THAT(task("4", "3", {"--shard", "1/1"}).ok().out, mentions("0 measured, 10 reused") && mentions("winner"));
  CHECK_THAT(task("4", "2").err, mentions("without gaps"));
  for (const char* strategy : {"model", "genetic", "exhaustive"})
    CHECK(task("4", "3", {"--shard", "999/1000", "--strategy", strategy}).status == 0);
  for (const char* wrong : {"0/3", "4/3", "3", "a/b", "1/2/3"})
    CHECK_THAT(task("0", "3", {"--shard", wrong}).err, mentions("--shard needs I/N"));
}

TEST_CASE("a suspended tuner blames no candidate, and --confirm-only searches no further") {
  const scratch folder;
  const words tune = {"env",
                      "WARPTUNE_LOCK_DIR=" + (folder / ""),
                      fixture("tune_sleeper"),
                      "tune",
                      "--json",
                      "--timeout",
                      "1s",
                      "--records",
                      folder / "r.jsonl"};
  const process tuner(words{"setsid"} + tune + words{"--budget", "60"});
  for (int tries = 0; tries < 3000 && json_lines(folder / "r.jsonl", "measurement").empty(); ++tries) ::usleep(10'000);
  ::kill(-tuner.id(), SIGSTOP);
  ::sleep(2);
  ::kill(-tuner.id(), SIGCONT);
  CHECK_FALSE(tuner.wait().value()["results"][0]["statuses"].contains("timeout"));
  const json again = run(tune + words{"--remeasure", "--confirm-only"}).value();
  CHECK((again["measured"] == 0 && again["reused"] == 60));
}
