#include "project.hpp"

namespace {

/// The layer norm and the scan in a C++17 project, which vendors warptune through git under the usual ignore rule.
void set_up_existing_project(const outside_project& project) {
  for (const std::string example : {"layer_norm", "scan"}) {
    for (const auto& each : fs::directory_iterator(in_source("examples/" + example))) {
      if (each.path().filename() != "CMakeLists.txt") fs::copy(each, project.path(each.path().filename()));
    }
  }
  outside_project::copy_warptune(project.path("third_party/warptune"));
  project.folder.write("my project/.gitignore", "build/\n");
  run({"git", "-C", project.path(""), "init", "-q"}).ok();
  run({"git", "-C", project.path(""), "clean", "-qfdX"}).ok();
  project.edit("tune_layer_norm.cu", "{{64, 4096}, {8192, 768}, {8192, 4096}}", "{{20, 200}}");
  project.edit("CMakeLists.txt", "MODE ", "HEADER_OPTIONS --allow-simulated --cache warm MODE ");
}

words cuda_settings() {
  return {"-G",
          "Ninja",
          std::string("-DCMAKE_CUDA_COMPILER=") + paths::nvcc,
          std::string("-DCMAKE_CUDA_ARCHITECTURES=") + paths::arch,
          "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
          "-DCMAKE_CUDA_FLAGS=--default-stream=per-thread",
          std::string("-DCMAKE_PREFIX_PATH=") + paths::prefixes};
}

/// What a target that has to fail says, without CMake's line breaks.
std::string complaint_of(const outside_project& project, const std::string& target) {
  const ended result = project.try_build(target);
  CHECK(result.status != 0);
  return replaced(result.out, "\n ", "");
}

std::string winner_text(const std::string& records, const std::string& first, const std::string& second) {
  const json config = json_lines(records, "decision").back()["contenders"][0]["config"];
  return fmt::format("C++17, {}={} {}={}: ", first, config[first].dump(), second, config[second].dump());
}

/// Someone who only builds the project has neither a device nor warptune's dependencies.
void check_consumer(const outside_project& project, const std::string& output) {
  const words build = {paths::cmake, "--build", project.path("consumer")};
  project.edit("CMakeLists.txt", "MODE ON_DEMAND", "MODE COMMITTED");
  run(words{paths::cmake, "-S", project.path(""), "-B", project.path("consumer"), "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON",
            "-DWARPTUNE_fmt_INCLUDE_DIR="} +
      cuda_settings())
      .ok();
  const std::string log = run(build + words{"--target", "layer_norm_app"}).ok().out;
  CHECK_THAT(log, mentions("layer_norm_app.cu") && !mentions("warptune_") && !mentions("tune_layer_norm") &&
                      !mentions("stale"));
  CHECK(run(on_device() + words{project.path("consumer/layer_norm_app")}).ok().out == output);
  CHECK_THAT(run(build + words{"--target", "layer_norm_app"}).ok().out, mentions("no work to do"));
  CHECK_THAT(run(build + words{"--target", "layer_norm_tuning_header"}).out, mentions("warptune needs fmt"));
  project.edit("CMakeLists.txt", "scan_tuned.hpp HEADER_OPTIONS --allow-simulated --cache warm MODE COMMITTED",
               "scan_tuned.hpp HEADER_OPTIONS --allow-simulated --cache warm MODE ON_DEMAND");

  const words make = {"make", "-C", project.path(""), std::string("NVCC=") + paths::nvcc,
                      fmt::format("NVCCFLAGS=-arch=sm_{} -cudart shared -Xlinker -rpath={} -Xlinker --enable-new-dtags",
                                  paths::arch, paths::cuda_libraries)};
  run(make + words{"layer_norm_app", "check-tuning"}).ok();
  CHECK(run(on_device() + words{project.path("layer_norm_app")}).ok().out == output);
}

void check_staleness(const outside_project& project) {
  project.edit("layer_norm.cuh", "\n", "\r\n");
  project.build("layer_norm_tuning_check");
  project.edit("layer_norm.cuh", "1e-5F", "2e-5F");
  CHECK(project.try_build("layer_norm_tuning_check").status != 0);
  CHECK(run({"make", "-C", project.path(""), "check-tuning"}).status != 0);
  CHECK_THAT(replaced(project.build("layer_norm_app"), "\n ", ""),
             mentions("layer_norm.cuh has changed") && !mentions("tune_layer_norm"));
  project.build("layer_norm_tuning_header");
  CHECK_THAT(complaint_of(project, "layer_norm_tuning_check"), mentions("holds stale winners"));

  // The tuner travels alone to a machine that this ssh only pretends to be.
  fs::permissions(
      project.folder.write("bin/ssh", "#!/bin/sh\nshift\nunset LD_LIBRARY_PATH\ncd / && exec sh -c \"$*\"\n"),
      fs::perms::owner_all);
  const ended remote =
      run(on_device() + words{"PATH=" + project.folder / "bin:" + std::getenv("PATH"),
                              in_source("examples/remote/tune.sh"), "gpu-box", project.path("build/tune_layer_norm"),
                              project.path("tuning/layer_norm.jsonl"), "--cache", "warm", "--budget", "3"});
  CHECK_THAT(remote.ok().out, mentions("3 measured"));
  CHECK_THAT(complaint_of(project, "layer_norm_tuning_check"), mentions("layer_norm.jsonl has changed"));
  project.build("layer_norm_tuning_header");
  project.build("layer_norm_tuning_check");

  fs::remove(project.path("tuning/layer_norm.jsonl"));
  CHECK_THAT(complaint_of(project, "layer_norm_tuning_check"), mentions("layer_norm.jsonl is missing"));
  project.build("layer_norm_tuning_header");
  CHECK_THAT(complaint_of(project, "layer_norm_tuning_check"), mentions("holds only the default config"));
  project.edit("CMakeLists.txt", "MODE COMMITTED", "MODE COMMITTED DEPENDS misspelt.bin");
  CHECK_THAT(complaint_of(project, "layer_norm_tuning_header"), mentions("misspelt.bin, which does not exist"));
}

}  // namespace

TEST_CASE("a C++17 project tunes a layer norm and a CUB policy, and commits a header that costs its builds nothing",
          "[device]") {
  const outside_project project("cxx17", on_device());
  set_up_existing_project(project);
  project.configure(cuda_settings() + words{outside_project::prebuilt()});
  CHECK_THAT(complaint_of(project, "layer_norm_app"), mentions("Build the target layer_norm_tuning_tune"));

  CHECK_THAT(project.build("layer_norm_tuning_tune"), mentions("24 measured, 0 reused;"));
  CHECK_THAT(project.build("scan_tuning_tune"),
             mentions("4 measured, 0 reused, ") && mentions("over cub::DeviceScan") && !mentions("_error"));
  project.build();
  const std::string output = run(on_device() + words{project.path("build/layer_norm_app")}).ok().out;
  CHECK(output == winner_text(project.path("tuning/layer_norm.jsonl"), "block", "blocks_per_sm") + "0 wrong\n");
  const json policy = json_lines(project.path("tuning/scan.jsonl"), "decision").back()["contenders"][0]["config"];
  const std::string tuned =
      fmt::format("long long: block={} items={}, ", policy["block"].dump(), policy["items"].dump());
  CHECK_THAT(run(on_device() + words{project.path("build/scan_app")}).ok().out, mentions("C++17") && mentions(tuned));

  check_consumer(project, output);
  check_staleness(project);
}
