#include <warptune/detail/compile/macro_file.hpp>

#include "../support/catch.hpp"

TEST_CASE("a file written with macros is repeated only where no variant can affect another") {
  using warptune::detail::repeatable;
  const auto plain = repeatable(
      "// A kernel\n#include <math.h>\n#include <cstdint>\n#ifndef T\n#define T(x) (N * x)\n#endif\n#pragma GCC unroll "
      "4\nint f();\n");
  REQUIRE(plain);
  CHECK(plain->includes == "#include <math.h>\n#include <cstdint>\n");
  CHECK(plain->macros == std::set<std::string>{"T"});
  const std::string start = GENERATE("#include \"tile.h\"", "#include <tile.h>", "#define NDEBUG\n#include <assert.h>",
                                     "#pragma once", "#pragma GCC target(\"avx2\")", "_Pragma(\"once\")");
  CHECK_FALSE(repeatable(start + "\nint f();\n"));
}
