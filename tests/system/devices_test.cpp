#include "on_demand.hpp"
#include "shared_search.hpp"

TEST_CASE("equal devices share one search, and give the table of one process") {
  const shared_search search;
  run(search.on(fmt::format("{0};{0};{0}", paths::arch)) + search.tune("all", {"--device", "all"})).ok();
  search.check_like_one_process("all");
}

TEST_CASE("different devices are tuned in one run into one header") {
  const shared_search search;
  const int other = 120;  // it compiles the PTX of any older one
  const words two = search.on(fmt::format("{}:Small card;{}:Large card", paths::arch, other));
  const json result = run(two + search.tune("two", {"--device", "0,1", "--budget", "5"})).value();
  CHECK(result["measured"] == 20);
  CHECK(result["results"][3]["device"]["arch"] == other);
  CHECK_THAT(search.folder.read("two.hpp"), mentions("// On Small card") && mentions("// On Large card"));
  CHECK(run(two + search.tune("two", {"--device", "0,2"})).status == 3);
  CHECK(run(two + search.tune("two", {"--device", "0,x"})).status == 2);
}

TEST_CASE("a killed worker changes nothing in the table") {
  const shared_search search;
  const int depth = GENERATE(1, 2);  // a device's agent, or the process in which its candidates run
  const process tuner(search.on(fmt::format("{0};{0}", paths::arch)) + search.tune("killed", {"--device", "0,1"}));
  search.kill_below(tuner, depth, "killed");
  CHECK(contains(tuner.wait().ok().err, "is lost") == (depth == 1));
  search.check_like_one_process("killed");
}

TEST_CASE("a worker that is stuck is dropped, and the others take its work") {
  const shared_search search;
  const process tuner(search.on(fmt::format("{0};{0}", paths::arch)) +
                      search.tune("stuck", {"--device", "0,1", "--worker-timeout", "1s"}));
  search.kill_below(tuner, 1, "stuck", SIGSTOP);
  CHECK_THAT(tuner.wait().ok().err, mentions("the worker for device 1 is lost"));
  search.check_like_one_process("stuck");
}

TEST_CASE("the devices of a machine search sizes together, and share each compile") {
  const shared_search search;
  const json report = run(search.on(fmt::format("{0};{0}", paths::arch)) + with_cache(search.folder) +
                          tune_triple(search.records("all")) + words{"--device", "all", "--jobs", "2"})
                          .value();
  for (const json& each : report["results"]) CHECK(timed_in(each) == 16);
  CHECK(report["compiled"] >= 8);
  CHECK(report["compiled"] <= 8 + report["validations"].size());  // each winner once more, alone
  CHECK(turns_between_problems(search.records("all")) > 1);
}

TEST_CASE("what a lost agent was compiling is compiled by another") {
  const shared_search search;
  const process tuner(search.on(fmt::format("{0};{0}", paths::arch)) + with_cache(search.folder) +
                      tune_triple(search.records("lost")) + words{"--device", "0,1", "--jobs", "2"});
  bool killed = false;
  for (int tries = 0; tries < 3000 && !killed; ++tries, ::usleep(10'000)) {
    const std::string agent(trimmed(run({"pgrep", "-n", "-P", std::to_string(tuner.id())}).out));
    if (!agent.empty() && run({"pgrep", "-P", agent, "nvcc"}).status == 0)
      killed = ::kill(std::stoi(agent), SIGKILL) == 0;
  }
  const ended result = tuner.wait();
  CHECK_THAT(result.err, mentions("is lost"));
  const json report = result.value();
  for (const json& each : report["results"]) CHECK(timed_in(each) == 16);
}

TEST_CASE("three shards, merged and confirmed, give the table of one process") {
  const shared_search search;
  words merge = {built("warptune"), "merge", "--output", search.records("merged")};
  for (const std::string part : {"1", "2", "3"}) {
    run(search.on() + search.tune(part, {"--shard", part + "/3"})).ok();
    CHECK_FALSE(file_exists(search.folder / (part + ".hpp")));
    merge.push_back(search.records(part));
  }
  run(merge).ok();
  CHECK(run(search.on() + search.tune("merged")).value()["measured"] == 0);
  search.check_like_one_process("merged");
}

TEST_CASE("a thread that uses a pool opens no other device, and keeps its own") {
  run(on_stand_in("86;86") + words{"WARPTUNE_STAND_IN_OCCUPIED=0", fixture("pool_threads")}).ok();
}

TEST_CASE("a peer reaches a pool's blocks, present and future, and a stranger is refused") {
  const auto result = run(on_stand_in("86;86;90") + words{fixture("pool_peers")});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, mentions("CUDA device 2 cannot reach the memory of device 0"));
}
