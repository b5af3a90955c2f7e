// The attention example: a family with two alternatives and a heuristic, for CUDA and for the CPU.
#include <set>

#include "../support/process.hpp"

namespace {

std::string in_attention(const std::string& name) { return in_source("examples/attention/" + name); }

/// Both applications run 12 members at two sizes, and exit with 1 if a result is wrong.
void check_attention_output(const std::string& output) {
  INFO(output);
  const auto is_correct = [](std::string_view line) { return line.ends_with(": correct"); };
  CHECK(std::ranges::count_if(split(output, '\n'), is_correct) == 24);
}

}  // namespace

TEST_CASE("each tuner of the attention example has at most 40 lines") {
  for (const char* tuner : {"tune_attention.cu", "tune_host_attention.cpp"}) {
    CHECK(std::ranges::count(read_file(in_attention(tuner)), '\n') <= 40);
  }
}

TEST_CASE("attention's C++17 application is right with tuned and untuned members, through both kernels", "[device]") {
  const scratch folder;
  const words tuner = on_device() + words{built("tune_attention"), "tune", "--allow-simulated"};
  const words members = {"--key", "type=__half", "--key", "head=32,64"};
  const words search = {"--size", "rows=5", "--size", "length=37", "--cache", "warm", "--budget", "6"};
  run(tuner + members + search +
      words{"--validation-time", "0.1s", "--records", folder / "r.jsonl", "--header", folder / "attention_tuned.hpp"})
      .ok();
  std::set<std::string> timed;
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) {
    INFO(each.dump());
    CHECK(each.contains("time_ms"));
    timed.insert(each["config"]["alternative"].get<std::string>() + " " + each["keys"]["head"].dump());
  }
  CHECK(timed == std::set<std::string>{"split 32", "split 64", "whole 32", "whole 64"});
  CHECK_THAT(folder.read("attention_tuned.hpp"),
             mentions("// Tuned: attention<type=__half, head=64>") && !mentions("// Tuned: attention<type=float"));

  words nvcc = nvcc_command();
  std::erase(nvcc, "-std=c++20");
  run(nvcc + words{"-std=c++17", "--Werror=all-warnings", std::string("-arch=sm_") + paths::arch, "-I" + folder / "",
                   "-I" + in_attention(""), in_attention("attention_app.cu"), "-o", folder / "app"})
      .ok();
  const std::string output = run(on_device() + words{folder / "app"}).ok().out;
  check_attention_output(output);
  CHECK_THAT(output, mentions("float, head 256, 5 x 37: the heuristic gives whole") &&
                         mentions("float, head 256, 2 x 301: the heuristic gives split"));
  // The stand-in's times are a model's, in which the heuristic's config is not the best.
  if (on_device() == on_stand_in()) CHECK_THAT(output, mentions("__half, head 32, 5 x 37: the table gives"));
}

TEST_CASE("attention's twin for the CPU is searched as one table, and its C++17 application is right") {
  const scratch folder;
  const words shared = {"--records", folder / "r.jsonl", "--key", "type=bfloat16,fixed8", "--key", "head=32"};
  const words search = {"--size",         "rows=1..64", "--size",     "length=16..256",
                        "--measurements", "300",        "--variants", "12"};
  const json report = run(words{built("tune_host_attention"), "tune", "--json"} + shared + search +
                          words{"--validation-time", "0.05s", "--header", folder / "host_attention_tuned.hpp"})
                          .value();
  // A member's last two measurements may not suffice for a new size, which opens with two configs.
  CHECK(report["measured"] >= 296);
  CHECK(report["measured"] <= 300);
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) {
    INFO(each.dump());
    CHECK(each.contains("time_ms"));
  }

  CHECK_THAT(run(words{built("tune_host_attention"), "bench", "--fresh", "2"} + shared).ok().out,
             mentions("Over 2 members of host_attention, the tables are") && mentions("as fast as the heuristic"));

  run(words{paths::cxx, "-std=c++17", "-O1", "-march=native", "-Wno-psabi", "-I" + folder / "", "-I" + in_attention(""),
            in_attention("host_attention_app.cpp"), "-o", folder / "app"})
      .ok();
  const std::string output = run({folder / "app"}).ok().out;
  check_attention_output(output);
  CHECK_THAT(output, mentions("gives streamed") && mentions("gives tiled"));
}
