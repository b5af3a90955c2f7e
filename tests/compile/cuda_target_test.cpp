#include <warptune/detail/compile/recipe.hpp>

#include "../support/scratch.hpp"

namespace {

build_info built_with(const std::string& command, const std::string& more = "") {
  build_info made("language\tCUDA\n" + more);
  for (const std::string& each : shell_words(command)) made.add("argument", each);
  return made;
}

/// The flags that CMake makes of CUDA_ARCHITECTURES.
std::string flags_for(const std::string& architectures) {
  std::string flags;
  for (const std::string_view each : split(architectures, ';')) {
    const std::string_view name = each.substr(0, each.find('-'));
    if (each == "native" || each == "all-major") flags += fmt::format(" -arch={}", each);
    if (!is_digit(each.front())) continue;
    if (!each.ends_with("-virtual")) flags += fmt::format(" --generate-code=arch=compute_{0},code=[sm_{0}]", name);
    if (!each.ends_with("-real")) flags += fmt::format(" --generate-code=arch=compute_{0},code=[compute_{0}]", name);
  }
  return flags;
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
  CHECK(compiled_as(built_with(flags_for(architectures)), arch) == wanted);
}

TEST_CASE("targets in any of nvcc's flags count, however they are spelled") {
  const auto [flags, setting] = GENERATE(table<std::string, std::string>({
      {"-O3 -gencode arch=compute_90a,code=sm_90a", ""},
      {"--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]", ""},
      {"-gencode=arch=compute_90a,code=\\\"sm_90a,compute_90a\\\"", ""},
      {"-arch=sm_90a", ""},
      {"-arch compute_90a -code sm_90a", ""},
      {"", "environment\tNVCC_APPEND_FLAGS=-DX -gencode=arch=compute_90a,code=sm_90a\n"},
  }));
  INFO(flags << setting);
  recipe how;
  how.build = built_with(flags_for("80") + " " + flags, setting);
  how.for_gpu = true;
  how.target = target_for(how.build, 90);
  const std::string all = joined(how.command(1), " ") + joined(how.environment(), " ");
  CHECK_THAT(all, mentions(" -gencode=arch=compute_90a,code=[sm_90a] "));
  CHECK_THAT(replaced(all, "-gencode=arch=compute_90a,code=[sm_90a]", ""), !mentions("90"));
}

TEST_CASE("a variant's command is the build's own, with its relative paths made whole") {
  const scratch folder;
  folder.write("made/prefix.h", "");
  recipe how;
  how.build =
      built_with("g++ -march=native -isystem /opt/a -Imade -include made/prefix.h --keep-dir x -rdc=true -std=c++23",
                 "compiler\t/usr/bin/ccache\ndirectory\t" + folder / "" + "\n");
  CHECK_THAT(joined(how.command(false), " "),
             mentions("/usr/bin/ccache g++ -march=native -isystem /opt/a -I" + folder / "made" + " -include " +
                      folder / "made/prefix.h" + " -std=c++23 -DWARPTUNE_VARIANTS_ONLY=1 -w"));
}
