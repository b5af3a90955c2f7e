#include "../support/sample_results.hpp"
#include "project.hpp"

namespace {

/// The package that this CPack generator makes of the build.
std::string packed(const scratch& folder, const std::string& generator, const std::string& extension) {
  const std::string cpack = fs::path(paths::cmake).replace_filename("cpack");
  const std::string config = std::string(paths::build) + "/CPackConfig.cmake";
  run({cpack, "-G", generator, "--config", config, "-B", folder / "packages"}).ok();
  words found;
  for (const auto& each : fs::directory_iterator(folder / "packages")) {
    if (each.path().string().ends_with(extension)) found.push_back(each.path());
  }
  REQUIRE(found.size() == 1);
  return found.front();
}

/// Unpacks the archive beside the project, and gives the option that finds it.
std::string unpacked_archive(const outside_project& project) {
  const std::string prefix = project.folder / "unpacked";
  fs::create_directory(prefix);
  run({"tar", "-xzf", packed(project.folder, "TGZ", ".tar.gz"), "--strip-components=1", "-C", prefix}).ok();
  return "-DCMAKE_PREFIX_PATH=" + prefix;
}

/// The tutorial's steps after the first header. Gives what they print.
std::string keep_tutorial_header(const outside_project& project) {
  const std::string records = project.path("tuning/saxpy.jsonl");
  const std::string on_main = project.folder.write("main.jsonl", read_file(records));
  const auto header = [&] { return read_file(project.path("saxpy_tuned.hpp")); };
  const std::string with_one_gpu = header();
  project.configure({"-DCMAKE_CUDA_ARCHITECTURES=86;90"});
  project.build_on(on_stand_in("90"), "saxpy_tuning_tune");
  const std::string with_two_gpus = header();
  std::string printed =
      with_two_gpus + run({built("warptune"), "diff", on_main, records, "--allow-simulated"}).ok().out;
  const std::string retired = project.folder.write("retired/r.jsonl", read_file(records));
  run({built("warptune"), "prune", retired, "--device", "sm_90"}).ok();
  run({built("warptune"), "emit", retired, "--allow-simulated", "--output", project.folder / "retired/saxpy_tuned.hpp"})
      .ok();
  CHECK(project.folder.read("retired/saxpy_tuned.hpp") == with_one_gpu);

  project.edit("saxpy.cuh", "first", "start");
  printed += project.try_build("saxpy_tuning_check").out;
  project.build("saxpy_tuning_header");
  project.build("saxpy_tuning_check");
  CHECK(header() == with_two_gpus);

  project.edit("saxpy.cuh", "+= a * x[i]", "= fmaxf(0, y[i] + a * x[i])");
  project.build("saxpy_tuning_tune");
  printed += project.try_build("saxpy_tuning_check").out;
  printed += project.build("saxpy_tuning_accept");
  project.build("saxpy_tuning_check");

  printed += run({built("warptune"), "prune", records, "--device", "sm_90"}).ok().out;
  project.build("saxpy_tuning_header");
  project.build("saxpy_tuning_check");
  CHECK_THAT(header(), mentions("Tuned: saxpy on Simulated sm_86") && !mentions("sm_90"));
  return printed;
}

}  // namespace

TEST_CASE("a project tunes through find_package, and builds for sm_80 and sm_90a with a winner that only sm_90a has") {
  const outside_project project("cuda", on_stand_in("90"));
  fs::copy(in_source("tests/tuners/resources.cu"), project.path("resources.cu"));
  run({paths::cmake, "--install", paths::build, "--prefix", project.folder / "installed"}).ok();
  project.configure({"-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + project.folder / "installed",
                     "-DCMAKE_CUDA_ARCHITECTURES=90a", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
                     std::string("-DCMAKE_CUDA_COMPILER=") + paths::nvcc});
  CHECK_THAT(project.build(), mentions("3 measured") && mentions("Checking the kernels") && !mentions("_part") &&
                                  !mentions("warptune_tool"));
  CHECK(project.app(on_stand_in("90")) == "tile=16384 3 2 1\n");

  project.configure({"-DCMAKE_CUDA_ARCHITECTURES=80;90a"});
  CHECK_THAT(project.build(), mentions("0 measured, 3 reused") && !mentions("stale"));
  run(on_stand_in("80") + words{paths::cmake, "--build", project.path("build"), "--target", "flip_tuning_tune"}).ok();
  project.build();
  CHECK(project.app(on_stand_in("90")) == "tile=16384 3 2 1\n");
  CHECK(project.app(on_stand_in("80")) == "tile=4096 3 2 1\n");
  CHECK(project.app(on_stand_in("86")) == "tile=4096 3 2 1\n");

  project.build("kernels_gate");
  project.edit("resources.cu", "staged<1000>", "staged<8000>");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const ended failed = project.try_build("kernels_gate");
    CHECK(failed.status != 0);
    CHECK_THAT(failed.out, mentions("sample::staged<8000> on sm_80 has 31.3% occupancy") &&
                               mentions("fewer bytes of shared memory"));
  }
  project.edit("CMakeLists.txt", "KERNELS staged", "KERNELS spilling");
  CHECK_THAT(project.try_build("kernels_gate").out, mentions("sample::spilling on sm_90 spills") && mentions("FAILED"));
}

TEST_CASE("a budget test checks a file of results with the installed command, and compares it with an earlier run") {
  const outside_project project("results");
  run({paths::cmake, "--install", paths::build, "--prefix", project.folder / "installed"}).ok();
  project.configure({"-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + project.folder / "installed"});
  CHECK_THAT(project.build(), mentions("no work to do"));
  const auto failures = [&](double earlier_ms, double now_ms) {
    replace_file(project.path("earlier.jsonl"), records_text({sample_result(100, earlier_ms)}));
    replace_file(project.path("results.jsonl"), records_text({sample_result(100, now_ms)}));
    const std::string log = project.test().out;
    CHECK_THAT(log, mentions("out of 2"));
    words failed;
    for (const char* each : {"within_budget", "no_slower"}) {
      if (contains(log, fmt::format("{} (Failed)", each))) failed.emplace_back(each);
    }
    return joined(failed, " ");
  };
  CHECK(failures(2, 2).empty());
  CHECK(failures(1, 2) == "no_slower");
  CHECK(failures(9, 9) == "within_budget no_slower");

  // Flags that are set after find_package count too.
  project.append("CMakeLists.txt", "string(APPEND CMAKE_CXX_FLAGS \" -D_GLIBCXX_USE_CXX11_ABI=0\")\n");
  CHECK_THAT(project.configure({}), mentions("warptune_tuning_part is compiled here") && mentions("CXX11_ABI=0]"));
  project.edit("CMakeLists.txt", "enable_testing()", "");
  CHECK_THAT(run({paths::cmake, project.path("build")}).ok().err, mentions("enable_testing()"));
}

TEST_CASE("the Debian package states its version, its licence and what it needs, and works wherever it is unpacked") {
  const outside_project project("results");
  const std::string package = packed(project.folder, "DEB", ".deb");
  const auto field = [&](const char* name) { return run({"dpkg-deb", "--field", package, name}).ok().out; };
  CHECK(field("Package") == "warptune\n");
  CHECK_THAT(read_file(in_source("CMakeLists.txt")), mentions(fmt::format("VERSION {} ", trimmed(field("Version")))));
  CHECK_THAT(field("Depends"), mentions("cmake (>= 3.25)") && mentions("libfmt-dev") && mentions("libcxxopts-dev") &&
                                   mentions("nlohmann-json3-dev") && mentions("libstdc++6") && !mentions("cuda"));

  const std::string usr = project.folder / "root/usr";
  run({"dpkg-deb", "--extract", package, project.folder / "root"}).ok();
  CHECK(read_file(usr + "/share/doc/warptune/copyright") == read_file(in_source("LICENSE")));
  CHECK_THAT(run({usr + "/bin/warptune", "--help"}).ok().out, mentions("prune"));
  project.configure({"-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + usr});
  CHECK_THAT(project.build(), mentions("no work to do"));
}

TEST_CASE("with the unpacked archive, the tutorial's project prints what the tutorial shows") {
  const outside_project project("tutorial", on_stand_in("86"));
  project.edit("CMakeLists.txt", "MODE COMMITTED", "MODE COMMITTED HEADER_OPTIONS --allow-simulated");
  project.configure({unpacked_archive(project), "-DCMAKE_CUDA_ARCHITECTURES=86", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
                     std::string("-DCMAKE_CUDA_COMPILER=") + paths::nvcc});
  std::string printed = project.build("saxpy_tuning_tune");
  printed += read_file(project.path("saxpy_tuned.hpp"));
  CHECK_THAT(printed, !mentions("_part"));
  printed +=
      run({"env", "WARPTUNE_CACHE_DIR=" + project.folder / "cache", project.path("build/tune_saxpy"), "plan"}).ok().out;
  CHECK_THAT(read_file(project.path("build/compile_commands.json")), !mentions(in_source("")));
  project.build();
  CHECK(project.app(on_stand_in("86")) == "no error: y[49999] = 3\n");

  const auto committed = [&] {
    return read_file(project.path("saxpy_tuned.hpp")) + read_file(project.path("saxpy_tuned.hpp.sha256"));
  };
  const std::string from_tuner = committed();
  project.append("saxpy_tuned.hpp", "<<<<<<< HEAD\n");
  project.build("saxpy_tuning_resolve");
  CHECK(committed() == from_tuner);

  printed += keep_tutorial_header(project);

  // Another nvcc gives other registers and so other times.
  const auto without_digits = [](std::string text) {
    std::erase_if(text, [](char c) { return is_digit(c) || c == ' ' || c == '\n'; });
    return text;
  };
  const std::string page = replaced(read_file(in_source("docs/tutorial.md")), "```", "\a");
  int blocks = 0;
  for (const std::string_view part : split(page, '\a')) {
    if (!part.starts_with("text\n")) continue;
    CHECK_THAT(without_digits(printed), mentions(without_digits(std::string(trimmed(part.substr(4))))));
    ++blocks;
  }
  CHECK(blocks == 9);
}
