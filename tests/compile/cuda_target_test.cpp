#include <warptune/detail/compile/recipe.hpp>

#include "../support/scratch.hpp"

namespace {

build_info built_for(const std::string& architectures, const std::string& more = "") {
  return build_info("language\tCUDA\narchitecture\t" + replaced(architectures, ";", "\narchitecture\t") + "\n" + more);
}

std::string compiled_as(const build_info& build, int arch) {
  const cuda_target target = target_for(build, arch);
  return target.virtual_arch + " " + target.real_arch;
}

}  // namespace

TEST_CASE("a variant gets the target that the driver would load from CUDA_ARCHITECTURES") {
  const auto [architectures, arch, wanted] = GENERATE(table<std::string, int, std::string>({
      {"80;90a", 90, "90a 90a"},
      {"90;90a", 90, "90a 90a"},
      {"80;90a", 86, "80 80"},
      {"80;86", 89, "86 86"},
      {"80;90a", 100, "80 100"},
      {"80-real;86-virtual", 89, "80 80"},
      {"90a-virtual", 90, "90a 90a"},
      {"100f", 103, "100f 100f"},
      {"100f;103", 103, "103 103"},
      {"100;100f", 100, "100f 100f"},
      {"100a", 103, "103 103"},
      {"100f", 120, "120 120"},
      {"native", 89, "89 89"},
      {"all-major", 89, "80 80"},
      {"OFF", 86, "86 86"},
  }));
  INFO(architectures << " on " << arch);
  CHECK(compiled_as(built_for(architectures), arch) == wanted);
}

TEST_CASE("targets in any of nvcc's flags count, however they are spelled") {
  const std::string setting =
      GENERATE("flags\t-O3 -gencode arch=compute_90a,code=sm_90a",
               "flags\t--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]",
               "flags\t-gencode=arch=compute_90a,code=\\\"sm_90a,compute_90a\\\"", "option\t-arch=sm_90a",
               "option\tSHELL:-arch compute_90a -code sm_90a", "compiler_arguments\t -arch=sm_90a",
               "environment\tNVCC_APPEND_FLAGS=-DX -gencode=arch=compute_90a,code=sm_90a");
  INFO(setting);
  recipe how;
  how.build = built_for("80", setting + "\n");
  how.for_gpu = true;
  how.target = target_for(how.build, 90);
  const std::string all = joined(how.command(1), " ") + joined(how.environment(), " ");
  CHECK_THAT(all, mentions(" -gencode=arch=compute_90a,code=[sm_90a] "));
  CHECK_THAT(replaced(all, "-gencode=arch=compute_90a,code=[sm_90a]", ""), !mentions("90"));
}

TEST_CASE("a variant's command keeps the arguments in CXX, and drops an older standard") {
  recipe how;
  how.build = build_info(
      "compiler\t/usr/bin/ccache\ncompiler_arguments\t g++ -march=native\nstandard\tc++20\nflags\t-std=c++17 -O2 "
      "--keep-dir x -std=c++23\n");
  CHECK_THAT(joined(how.command(1), " "), mentions("/usr/bin/ccache g++ -march=native -std=c++20 -O2 -std=c++23 -w"));
}
