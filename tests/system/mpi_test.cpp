#include "on_demand.hpp"
#include "shared_search.hpp"

TEST_CASE("three MPI ranks give the table of one process, even if a worker is killed") {
  const shared_search search;
  const bool killed = GENERATE(false, true);
  const words mpirun = {"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"};
  const process ranks(search.on() + mpirun + search.tune("ranks"));
  if (killed) search.kill_below(ranks, 2, "ranks");
  const ended result = ranks.wait();
  CHECK(result.value()["measured"] == 38);
  CHECK(contains(result.err, "rank 2 is lost") == killed);
  search.check_like_one_process("ranks");
  if (!killed) CHECK(run(search.on("none") + mpirun + search.tune("ranks")).status == 3);
}

TEST_CASE("a rank opens only its own device") {
  const shared_search search;
  const words mpirun = {"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"};
  const ended result = run(search.on(fmt::format("{0};{0}", paths::arch)) + words{"WARPTUNE_STAND_IN_OCCUPIED=0"} +
                           mpirun + search.tune("ranks"));
  CHECK(result.value()["measured"] == 38);
  CHECK_THAT(result.err, mentions("rank 1: the CUDA device does not open") && !mentions("rank 2"));
}

TEST_CASE("ranks that share no files each measure what their own machine compiled, and rank 0 compiles nothing") {
  const scratch folder;
  words ranks = {"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"};
  for (const std::string rank : {"0", "1", "2"}) {
    if (rank != "0") ranks.emplace_back(":");
    ranks = ranks + words{"-n",
                          "1",
                          "env",
                          "WARPTUNE_CACHE_DIR=" + folder / rank,
                          fixture("tune_host_on_demand"),
                          "tune",
                          "--kernel",
                          "flaky",
                          "--json",
                          "--jobs",
                          "2"};
  }
  const json report = run(words{"env", "WARPTUNE_LOCK_DIR=" + (folder / "")} + ranks).value();
  CHECK(report["measured"] == 12);
  CHECK(timed_in(report["results"][0]) == 9);
  CHECK(report["compiled"] <= 11 + 4);  // rank 1 may lack some of the finalists
  CHECK_FALSE(fs::exists(folder / "0"));
  CHECK((fs::exists(folder / "1") && fs::exists(folder / "2")));
}
