#include <warptune/detail/compile/lean_includes.hpp>

#include "../support/scratch.hpp"

namespace {

std::optional<std::string> lean_text(const std::string& tuner, const std::string& expression = "ns::blur<config.n>") {
  const scratch folder;
  folder.write("blur.cuh", "#pragma once\nnamespace ns { template <int N> void blur() { work(WIDTH); } }\n");
  folder.write("width.h", "#define WIDTH 4\n");
  folder.write("traits.h", "template <class T> struct traits<T*> {};\n");
  folder.write("release.h", "#pragma once\n#define NDEBUG\n");
  folder.write("overload.h", "namespace ns { inline void work(double) {} }\n");
  folder.write("guarded.h", "#ifndef GUARDED_H\n#define GUARDED_H\nvoid check() { work(1); }\n#endif\n");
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

TEST_CASE("what could change a kernel unnoticed stays in its variants' source") {
  const std::string text = lean_text(
                               "#include <cuda.h>\n#include <vector>\n#include \"release.h\"\n#include \"guarded.h\"\n"
                               "#include \"blur.cuh\"\n#include \"overload.h\"\nconstexpr auto space = work(2);\n")
                               .value();
  CHECK_THAT(text, mentions("<cuda.h>") && mentions("/release.h") && mentions("/overload.h"));
  CHECK_THAT(text, !mentions("vector") && !mentions("guarded"));
}

TEST_CASE("a tuner whose own code may shape the kernel is compiled whole") {
  CHECK_FALSE(lean_text("#include \"blur.cuh\"\ntemplate <> void ns::blur<2>() {}\n"));
  CHECK_FALSE(lean_text("#include \"blur.cuh\"\nconstexpr int taps = 3;\n", "ns::blur<taps>"));
  const std::string code = GENERATE("void work(float) {}", "pair operator+(pair, pair);", "#define T int\n#undef T",
                                    "template <class T> struct __align__(16) vec<T, 4> {};",
                                    "template <class T> static constexpr int lanes<T*> = 2;");
  CHECK_FALSE(lean_text("#include \"blur.cuh\"\n" + code + "\n"));
  CHECK(lean_text("#include \"blur.cuh\"\ntemplate <class T = int> std::vector<T> plain(T x) { return {x}; }\n"));
  CHECK_FALSE(lean_text("#include KERNEL_FILE\n#include \"blur.cuh\"\n"));
  CHECK_FALSE(lean_text("#include \"width.h\"\n"));
}
