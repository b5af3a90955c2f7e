#include <warptune/detail/compile/lean_includes.hpp>

#include "../support/scratch.hpp"

namespace {

std::optional<std::string> lean_text(const std::string& tuner, const std::string& expression = "ns::blur<config.n>") {
  const scratch folder;
  folder.write("blur.cuh", "#pragma once\nnamespace ns { template <int N> void blur() { work(WIDTH); } }\n");
  folder.write("width.h", "#define WIDTH 4\n");
  folder.write("traits.h", "template <class T> struct traits<T*> {};\n");
  folder.write("rival.cuh", "#include <cub/cub.cuh>\n#include \"blur.cuh\"\nnamespace ns { void rival(); }\n");
  return lean_includes(fs::weakly_canonical(folder.write("tune.cu", tuner)), {}).directives_for(names_in(expression));
}

}  // namespace

TEST_CASE("a variant is compiled with its kernel's headers, and without the baselines' ones") {
  const std::string text =
      lean_text(
          "#define FAST (1 >= \\\n 0) /* a\n note */\n#include <cublas_v2.h>\n#include \"rival.cuh\"\n"
          "#include \"width.h\"\n#if FAST\n#include \"blur.cuh\"\n#endif\n#include \"traits.h\"\n"
          "void reference() {\n#pragma unroll\n for (;;) {} }\n")
          .value();
  CHECK_THAT(text, mentions("#define FAST (1 >=  0) /* a\n note */\n") && mentions("/blur.cuh\"\n#endif\n"));
  CHECK_THAT(text, mentions("/width.h") && mentions("/traits.h"));
  CHECK_THAT(text, !mentions("cublas") && !mentions("rival") && !mentions("unroll") && !mentions("reference"));
  CHECK_THAT(lean_text("#include \"rival.cuh\"\n").value(), mentions("/rival.cuh"));
}

TEST_CASE("a tuner whose own code may shape the kernel is compiled whole") {
  CHECK_FALSE(lean_text("#include \"blur.cuh\"\ntemplate <> void ns::blur<2>() {}\n"));
  CHECK_FALSE(lean_text("#include \"blur.cuh\"\nconstexpr int taps = 3;\n", "ns::blur<taps>"));
  CHECK_FALSE(lean_text("#include KERNEL_FILE\n#include \"blur.cuh\"\n"));
  CHECK_FALSE(lean_text("#include \"width.h\"\n"));
}
