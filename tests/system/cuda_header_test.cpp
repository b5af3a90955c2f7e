#include "header_forms.hpp"

namespace header_forms {

// scripts/toolchains runs this with nvcc 11.8 too.
TEST_CASE("all forms of header compile under nvcc as C++17, with a kernel for each config", "[old_nvcc]") {
  const char* old = std::getenv("WARPTUNE_OLD_NVCC");
  const std::string nvcc = old != nullptr ? old : paths::nvcc;
  const project all;
  run(words{nvcc, "-std=c++17", "-arch=sm_80", "--Werror=all-warnings",
            "-Xcompiler=-Wall,-Wextra,-Wconversion,-Wshadow", "-DWARPTUNE_CAPTURE", "-c",
            all.folder.write("use.cu", all.source), "-o", all.folder / "use.o", "--keep", "--keep-dir",
            all.folder / ""} +
      all.includes())
      .ok();
  CHECK(occurrences_in(all.folder.read("use.ptx"), ".entry ") == kernel_count(all, true));
}

}  // namespace header_forms
