#include "on_demand.hpp"

namespace {

/// Compiles `body` as the main function of a strict C++17 program that includes t.hpp, and runs it.
ended run_with_header(const scratch& folder, const std::string& body) {
  const std::string source = "#include <cstdio>\n#include \"t.hpp\"\nint main() {\n" + body + "\n}\n";
  ended built = run(cxx_command() + words{"-std=c++17", "-Wall", "-Wextra", "-pedantic-errors", "-Werror",
                                          "-I" + in_source("tests/tuners"), folder.write("use.cpp", source), "-o",
                                          folder / "use"});
  return built.status != 0 ? built : run({folder / "use"});
}

}  // namespace

TEST_CASE("where valid() rejects the default config a header has a fallback, and where it rejects all it says so") {
  const scratch folder;
  const words files = {"--records", folder / "r.jsonl", "--header", folder / "t.hpp"};
  CHECK_THAT(run(words{fixture("tune_strided"), "emit"} + files).ok().err,
             mentions("on_demand has no fallback for sizes such as n=1:") && !mentions("built_in has no fallback"));
  CHECK_THAT(folder.read("t.hpp"), mentions("{/*width=*/1, /*passes=*/1}),  // a fallback, never run"));
  run_with_header(folder, R"(
    static_assert(t::built_in::lookup({}, {1021}).config.width == 1 && t::built_in::lookup({}, {1020}).config.width == 4);
    static_assert(t::on_demand::lookup({}, {1021}).matched == t::built_in::level::none, "it is not known to compile");)")
      .ok();

  // Even the smallest search checks the fallback.
  run(with_cache(folder) + words{fixture("tune_strided"), "tune", "--budget", "2", "--min-gain", "99"} + files).ok();
  CHECK_THAT(folder.read("t.hpp"), !mentions("never run"));
  const ended used = run_with_header(folder, R"(
    const auto width = [](int n) { return t::on_demand::dispatch({}, {n}, [](auto c, strided_config) { return c.value.width; }); };
    std::printf("%d %d %d\n", width(1021), width(1020), width(0));
    try {
      width(2'000'000);
    } catch (const std::invalid_argument& refusal) {
      std::puts(refusal.what());
    })");
  CHECK(used.ok().out == "1 4 4\nwarptune: no config in the header of on_demand is valid at n = 2000000\n");

  const std::string own = folder.read("t.hpp");
  run({built("warptune"), "emit", folder / "r.jsonl", "--output", folder / "t.hpp"}).ok();
  CHECK(folder.read("t.hpp") == own);
}

TEST_CASE("configs that differ only at run time share an instantiation, and dispatch insists on handing them over") {
  const scratch folder;
  run({fixture("tune_strided"), "emit", "--header", folder / "t.hpp", "--pin", "passes=3"}).ok();
  const ended used = run_with_header(folder, R"(
    for (const int n : {1024, 1021}) {
      t::built_in::dispatch({}, {n}, [](auto c, strided_config chosen) {
        std::printf("%d %d %d\n", c.value.width, c.value.passes, chosen.passes);
      });
    }
    static_assert(std::size(t::built_in::configs) == 3 && std::size(t::built_in::variants) == 2);)");
  CHECK(used.ok().out == "4 1 3\n1 1 1\n");
  CHECK_THAT(run_with_header(folder, "t::built_in::dispatch({}, {4}, [](auto) {});").err,
             mentions("only chosen has the run-time members"));
}

TEST_CASE("a valid() in the tuner's own file is refused before a header is written") {
  const scratch folder;
  for (const char* command : {"emit", "tune"}) {
    const ended result =
        run({fixture("tune_private_valid"), command, "--header", folder / "t.hpp", "--records", folder / "r"});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, mentions("the valid() of strided is defined in the tuner's own file"));
    CHECK_FALSE((file_exists(folder / "t.hpp") || file_exists(folder / "r")));
  }
  run({fixture("tune_private_valid"), "tune"}).ok();
}
