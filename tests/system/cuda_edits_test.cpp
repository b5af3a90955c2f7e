#include "edited_project.hpp"

namespace {

void configure_for(const edited_project& project, const std::string& architectures) {
  project.configure({"-G", "Ninja", outside_project::prebuilt(), "-DCMAKE_CUDA_ARCHITECTURES=" + architectures,
                     std::string("-DCMAKE_CUDA_COMPILER=") + paths::nvcc});
}

std::string tune_on(const edited_project& project, const std::string& device) {
  return project.build_on(on_stand_in(device), "tuning_tune");
}

/// Tunes on three GPUs, and then leaves the build with the architecture of just one, as a contributor has it.
void tune_on_three_gpus(const edited_project& project) {
  configure_for(project, "80;89;90");
  for (const char* device : {"80", "89", "90"}) tune_on(project, device);
  REQUIRE(project.summary("Tuned").size() == 9);
  configure_for(project, "80");
}

}  // namespace

TEST_CASE("with no GPU at hand, no harmless edit makes a row of three kernels on three GPUs stale") {
  const edited_project project("edited_cuda");
  tune_on_three_gpus(project);
  project.go_through({
      {"a comment that moves the lines", {{"kernels.cuh", "#pragma once\n", "#pragma once\n// One.\n// Two.\n"}}},
      {"a renamed variable", {{"kernels.cuh", "place", "index"}}},
      {"renamed functions and tables",
       {{"kernels.cuh", "gain_of", "amplified"},
        {"kernels.cuh", "weights", "factors"},
        {"kernels.cuh", "reported", "told"}}},
      {"renamed kernels",
       {{"kernels.cuh", "reverse", "mirror"},
        {"tune.cu", "reverse", "mirror"},
        {"kernels.cuh", "weigh(", "scale("},
        {"tune.cu", "weigh<", "scale<"}}},
      {"a function that nothing timed calls", {{"kernels.cuh", "return 1;", "return 2;"}}},
      {"a new kernel with a table of its own",
       {{"kernels.cuh", "struct tile_config",
         "__constant__ float other[3] = {9, 8, 7};\nstatic __global__ void extra(float* y) { y[0] = "
         "other[threadIdx.x]; }\n"
         "void run_extra(float* y) { extra<<<1, 3>>>(y); }\nstruct tile_config"}}},
      {"a constant that is spelled another way", {{"kernels.cuh", "3.0F * value", "(2 * 1.5F) * value"}}},
      {"a shape function that gives the same", {{"kernels.cuh", "warptune::tiles(n, each)", "(n + each - 1) / each"}}},
      {"buffers in another order",
       {{"tune.cu", "auto x = p.input<float>(n);\n  auto y = p.output<float>(n);",
         "auto y = p.output<float>(n);\n  auto x = p.input<float>(n);"}}},
      {"a source of the library that nothing calls", {{"unused.cpp", "n + 5", "n * n + 6"}}},
      {"flags that leave the code alone", {{"flags.rsp", "\n", " -lineinfo -DUNUSED=1\n"}}},
      {"the generated header in the tuner",
       {{"tune.cu", "constexpr auto space", "#include \"tuned.hpp\"\nconstexpr auto space"}}},
  });

  // The rivals may have changed, so they are measured again. After that, writing the header changes no code.
  CHECK_THAT(tune_on(project, "80"), mentions("9 measured, 0 reused"));
  CHECK_THAT(tune_on(project, "80"), mentions("0 measured, 9 reused"));
  CHECK(project.summary("Tuned").size() == 9);
}

TEST_CASE("results from before fingerprints are judged by their identity, where they have one") {
  const edited_project project("edited_cuda");
  configure_for(project, "80");
  tune_on(project, "80");
  const std::string released = project.as_released();
  replace_file(project.path("records.jsonl"), released);
  project.edit("kernels.cuh", "place", "index");
  project.build("tuning_header");
  CHECK(project.summary("Tuned").size() == 2);  // built in, and compiled on demand

  replace_file(project.path("records.jsonl"), released);
  project.edit("flags.rsp", "STEP=1", "STEP=2");
  project.build("tuning_header");
  CHECK(project.summary("Tuned") == std::set<std::string>{"weigh on Simulated sm_80 (sm_80)"});
  CHECK(project.summary("Stale") == std::set<std::string>{"shift on Simulated sm_80 (sm_80)"});
  CHECK(project.summary("Perhaps stale") == std::set<std::string>{"launcher on Simulated sm_80 (sm_80)"});

  // An identity does not cover the arguments, but the fingerprint that has been added does.
  project.edit("tune.cu", "0.5F", "0.625F");
  project.build("tuning_header");
  CHECK(project.summary("Stale").size() == 2);
}

TEST_CASE("with no GPU at hand, no real change to three kernels on three GPUs is missed, and undoing it cures it") {
  const edited_project project("edited_cuda");
  tune_on_three_gpus(project);
  project.go_through({
      {"a kernel's arithmetic", {{"kernels.cuh", "+ offset", "- offset"}}, {"weigh"}},
      {"a value in a constant table", {{"kernels.cuh", "{1, 2, 3, 4}", "{1, 2, 3, 5}"}}, {"weigh"}},
      {"launch bounds", {{"kernels.cuh", "bounds__(Block)", "bounds__(2 * Block)"}}, {"weigh"}},
      {"a header that only one architecture reads", {{"hopper.cuh", "0.25F", "0.75F"}}, {"weigh on Simulated sm_90"}},
      {"a shape, at sizes that were not tuned",
       {{"kernels.cuh", "(n, each), c.block", "(n, each), c.block, n / 8192"}},
       {"shift"}},
      {"a launcher's own code", {{"kernels.cuh", "Block, 0, stream", "Block, 128, stream"}}, {"launcher"}},
      {"the kernel behind a launcher", {{"kernels.cuh", "= x[n - 1 - i]", "= -x[n - 1 - i]"}}, {"launcher"}},
      {"a private header of a library", {{"grid_limits.hpp", "64", "16"}}, {"launcher"}},
      {"a plain argument and a fill function",
       {{"tune.cu", "0.5F", "0.625F"}, {"tune.cu", "i % 7", "i % 9"}},
       {"weigh", "launcher"}},
      {"a computed argument", {{"tune.cu", "{items, 3}", "{items, 5}"}}, {"shift"}},
      {"a definition in a response file", {{"flags.rsp", "STEP=1", "STEP=2"}}, {"shift"}},
      {"a flag that changes one kernel's code",
       {{"CMakeLists.txt", "add_library",
         "target_compile_options(tune PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--prec-div=false>)\nadd_library"}},
       {"shift"}},
  });

  // A winner is accepted only while it fits, and stays marked until it has been measured again.
  const words accept = {"env",
                        "WARPTUNE_CACHE_DIR=" + project.folder / "cache",
                        project.path("build/tune"),
                        "accept",
                        "--records",
                        project.path("records.jsonl"),
                        "--header",
                        project.path("tuned.hpp"),
                        "--allow-simulated",
                        "--cache",
                        "warm"};
  project.edit("kernels.cuh", "(n, each), c.block", "(n, each), c.block, 120'000");
  CHECK_THAT(project.build("tuning_header"), mentions("shift on Simulated sm_80") && mentions("tuning_accept"));
  CHECK_THAT(run(accept + words{"--device", "sm_90"}).ok().out,
             mentions("accepted 1 config of shift on Simulated sm_90"));
  CHECK(project.summary("Stale").size() == 2);
  const ended partly = run(accept);
  CHECK(partly.status == 1);
  CHECK_THAT(partly.out, mentions("refused shift on Simulated sm_89") && mentions("cannot launch at n=4096"));
  CHECK(project.summary("Accepted").size() == 2);
  project.edit("kernels.cuh", "120'000", "1000");
  project.build("tuning_accept");
  project.build("tuning_check");
  CHECK(project.summary("Accepted").size() == 3);
  tune_on(project, "80");
  CHECK(project.summary("Accepted").size() == 2);

  // The verdicts that are on record for these very sources are for another target.
  configure_for(project, "80;90a");
  tune_on(project, "90");
  CHECK(project.summary("Accepted").size() == 1);
  project.edit("CMakeLists.txt", "add_library",
               "set_target_properties(tune PROPERTIES CUDA_ARCHITECTURES OFF)\n"
               "target_compile_options(tune PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_80,code=sm_90>)\n"
               "add_library");
  project.build("tuning_header");
  CHECK(project.summary("Stale").contains("weigh on Simulated sm_90 (sm_90)"));
}

TEST_CASE(
    "another target for a device makes its rows stale where the machine code differs, and they are measured again") {
  const edited_project project("edited_cuda");
  project.edit("kernels.cuh", "#include \"hopper.cuh\"", "constexpr float hopper_bias = 1;");
  configure_for(project, "80");
  tune_on(project, "90");
  configure_for(project, "90");
  CHECK_THAT(project.build("tuning_header"), mentions("weigh on Simulated sm_90"));
  CHECK_FALSE(project.summary("Stale").contains("shift on Simulated sm_90 (sm_90)"));
  CHECK_THAT(tune_on(project, "90"), mentions("3 measured, 6 reused") || mentions("6 measured, 3 reused"));
  project.build("tuning_check");
  CHECK_THAT(tune_on(project, "90"), mentions("0 measured, 9 reused"));
}
