#include <warptune/detail/compile/macro_file.hpp>

#include "../support/scratch.hpp"

namespace {

std::optional<repeatable_file> repeatable_text(const std::string& text) {
  const scratch folder;
  folder.write("common.h", "#ifndef COMMON_H\n#define COMMON_H\n#include <cuda_fp16.h>\nint twice(int);\n#endif\n");
  folder.write("tile.h", "#pragma once\n#include \"rows.h\"\n");
  folder.write("rows.h", "#pragma once\nconstexpr int rows = N;\n");
  folder.write("unguarded.h", "int twice(int x);\nint thrice(int x);\n");
  user_headers headers({});
  return repeatable(headers, folder.write("k.cu", text), {"N"});
}

}  // namespace

TEST_CASE("a file written with macros is repeated only where no variant can affect another") {
  const auto plain = repeatable_text(
      "// A kernel\n#include <math.h>\n#include <cstdint>\n#ifndef T\n#define T(x) (N * x)\n#endif\n#pragma GCC unroll "
      "4\nint f();\n");
  REQUIRE(plain);
  CHECK(plain->includes == "#include <math.h>\n#include <cstdint>\n");
  CHECK(plain->macros == std::set<std::string>{"T"});
  const std::string start = GENERATE("#include \"tile.h\"", "#include <tile.h>", "#include \"unguarded.h\"",
                                     "#define NDEBUG\n#include <assert.h>", "#pragma once",
                                     "#pragma GCC target(\"avx2\")", "_Pragma(\"once\")");
  CHECK_FALSE(repeatable_text(start + "\nint f();\n"));
}

TEST_CASE("a CUDA file is repeated with its headers that read no parameter, and its kernels are found") {
  const auto found = repeatable_text(
      "#include <mma.h>\n#include \"common.h\"\nextern \"C\" __global__ void __launch_bounds__(N, (2)) tiled(int* y) "
      "{}\nextern \"C\" __global__ void naive(int* y) {}\n");
  REQUIRE(found);
  CHECK_THAT(found->includes, mentions("<mma.h>") && mentions("/common.h\""));
  CHECK(found->kernels == std::set<std::string>{"naive", "tiled"});
}
