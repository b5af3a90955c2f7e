#include <warptune/detail/support/name_choice.hpp>

#include "../support/process.hpp"

namespace selection_by_name {

TEST_CASE("a whole name wins over words of another, and those over a part that cuts no number") {
  named_choices cards;
  for (const char* each : {"NVIDIA A100-SXM4-40GB", "NVIDIA_A100_80GB", "NVIDIA L40", "NVIDIA L40S", "NVIDIA GH200",
                           "NVIDIA GeForce RTX 3090", "NVIDIA GeForce RTX 3090 Ti"})
    cards.emplace(each, each);
  CHECK(best_matches(cards, "rtx 3090") == words{"NVIDIA GeForce RTX 3090"});
  CHECK(best_matches(cards, "L40") == words{"NVIDIA L40"});
  CHECK(best_matches(cards, "A100 80GB") == words{"NVIDIA_A100_80GB"});
  CHECK(best_matches(cards, "a100").size() == 2);
  CHECK(best_matches(cards, "H200") == words{"NVIDIA GH200"});
  for (const char* other : {"A10", "L4", "H20", "090", "-", ""}) CHECK(best_matches(cards, other).empty());
}

TEST_CASE("a device that lacks a kernel never gets the table of one with a longer name") {
  const scratch folder;
  const std::string file = folder.write(
      "times.csv", "kernel,device,size:n,tile,time_ms\nmoe,NVIDIA H200,8,1,1\nmoe_fp8,NVIDIA GH200,8,2,1\n");
  const auto exported =
      run({built("warptune"), "export", file, "--format", "vllm", "--device", "H200", "--kernel", "moe_fp8"});
  CHECK_THAT(exported.err, mentions("no tuning result matches"));
}

TEST_CASE("every command takes the device and the kernel whose whole name is given") {
  const scratch folder;
  const std::string file = folder.write("times.csv",
                                        "kernel,device,size:n,tile,time_ms\n"
                                        "gemm,NVIDIA L40,8,1,1\ngemm,NVIDIA L40S,8,2,1\ngemm_split,NVIDIA L40,8,3,1\n");
  const std::string tool = built("warptune");
  const words named = {"--kernel", "GEMM", "--device", "l40"};
  for (const char* format : {"csv", "prometheus"}) {
    const std::string exported = run(words{tool, "export", file, "--format", format} + named).ok().out;
    CHECK_THAT(exported, mentions("L40") && !mentions("L40S") && !mentions("split"));
  }
  CHECK(run(words{tool, "export", file, "--format", "vllm"} + named).value()["8"]["tile"] == 1);
  CHECK(run(words{tool, "replay", file, "--json"} + named).value()["configurations"] == 1);
  const words lookup = {tool, "lookup", file, "--size", "n=8", "--device", "NVIDIA L40", "--json", "--kernel"};
  CHECK(run(lookup + words{"gemm"}).value()["config"]["tile"] == 1);
  CHECK(run(lookup + words{"split"}).value()["config"]["tile"] == 3);
  CHECK_THAT(run(lookup + words{"gem"}).err, mentions("could be any of gemm, gemm_split"));

  const std::string changed = folder.write("changed.csv", replaced(read_file(file), "L40S,8,2", "L40S,8,4"));
  const words diff = {tool, "diff", file, changed, "--exit-code", "--kernel", "gemm", "--device"};
  CHECK(run(diff + words{"l40"}).status == 0);
  CHECK(run(diff + words{"l40s"}).status == 1);

  run({tool, "import", file, "--output", folder / "r.jsonl"}).ok();
  CHECK_THAT(run({tool, "prune", folder / "r.jsonl", "--device", "L4"}).err, mentions("no device matches 'L4'"));
}

/// What ptxas -v says of a kernel.
std::string logged(const std::string& symbol, int shared_bytes) {
  return fmt::format(
      "ptxas info    : Compiling entry function '{0}' for 'sm_86'\n"
      "ptxas info    : Function properties for {0}\n"
      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 16 registers, {1} bytes smem\n",
      symbol, shared_bytes);
}

std::string long_symbol() {
  std::string symbol = "_Z4fillI";
  for (int i = 0; i < 400; ++i) symbol += fmt::format("Li{}E", i);
  return symbol + "EvPf";
}

TEST_CASE("a gate finds a kernel by its name, however its symbol is spelled") {
  const scratch folder;
  const std::string hidden = GENERATE(long_symbol(), std::string("__nv_static_9__1a_2_xcu__Z4fillILi7EEvPf"),
                                      std::string("_ZN5outer5inner4fillILi7EEEvPf"));
  const std::string log = folder.write("build.log", logged("_Z4fillILi7EEvPi", 0) + logged(hidden, 48'000));
  const words gate = {built("warptune"), "inspect", log, "--block", "256", "--min-occupancy", "75", "--kernel"};
  for (const char* pattern : {"fill", "fill<*7*>"}) {
    const ended failed = run(gate + words{pattern});
    CHECK(failed.status == 1);
    CHECK_THAT(failed.out, !mentions("_Z"));
  }
}

TEST_CASE("a gate refuses a filter that may mean a symbol which nothing can demangle") {
  const scratch folder;
  const std::string log = folder.write("build.log", logged("_Z4fillPi", 0) + logged(long_symbol(), 48'000));
  const ended refused = run({"env", "PATH=" + folder / "", built("warptune"), "inspect", log, "--kernel", "fill"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, mentions("cannot be demangled"));
}

}  // namespace selection_by_name
