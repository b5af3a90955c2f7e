#include "edited_project.hpp"

namespace {

/// The compiler is a link, and one header is found through CPATH.
void tune_host_project(edited_project& project) {
  fs::create_directories(project.folder / "bin");
  fs::create_symlink(paths::cxx, project.folder / "bin/c++");
  project.set_variable("CPATH=" + project.path("vendor"));
  project.configure({"-G", "Ninja", outside_project::prebuilt(), "-DCMAKE_CXX_COMPILER=" + project.folder / "bin/c++"});
  REQUIRE_THAT(project.build("tuning_tune"), mentions("6 measured"));
  REQUIRE(project.summary("Tuned").size() == 3);
}

}  // namespace

TEST_CASE("no harmless edit makes a host function's row stale, and no real change is missed") {
  edited_project project("edited_host");
  tune_host_project(project);
  project.go_through({
      {"a comment that moves the lines", {{"kernels.hpp", "#pragma once\n", "#pragma once\n// One.\n// Two.\n"}}},
      {"a renamed variable", {{"kernels.hpp", "place", "index"}}},
      {"a renamed function and table", {{"kernels.hpp", "biased", "lifted"}, {"kernels.hpp", "weights", "factors"}}},
      {"a renamed kernel", {{"kernels.hpp", "weigh(", "scale("}, {"tune.cpp", "weigh<", "scale<"}}},
      {"a renamed function of a library",
       {{"archive.cpp", "doubled", "twofold"}, {"kernels.hpp", "doubled", "twofold"}}},
      {"a function that nothing timed calls", {{"kernels.hpp", "return 1;", "return 2;"}}},
      {"a new function with a string",
       {{"tune.cpp", "constexpr auto space", "int extra() { return std::puts(\"more\"); }\nconstexpr auto space"}}},
      {"a constant that is spelled another way", {{"kernels.hpp", "value + 6", "value + 2 * 3"}}},
      {"buffers in another order",
       {{"tune.cpp", "auto x = p.input<int>(n, warptune::uniform(1, 99));\n  auto y = p.output<int>(n);",
         "auto y = p.output<int>(n);\n  auto x = p.input<int>(n, warptune::uniform(1, 99));"}}},
      {"a comment in a shared library", {{"shared.cpp", "int mixed", "// One.\nint mixed"}}},
      {"a source of a library that nothing calls", {{"unused.cpp", "value + 5", "value * value + 6"}}},
      {"flags that leave the code alone", {{"flags.rsp", "\n", " -g -Wall -DUNUSED=1\n"}}},

      {"a function's arithmetic", {{"kernels.hpp", "+ offset", "- offset"}}, {"weigh"}},
      {"a value in a table", {{"kernels.hpp", "{1, 2, 3, 4}", "{1, 2, 3, 5}"}}, {"weigh"}},
      {"a header on CPATH", {{"vendor/vendored.hpp", "11", "13"}}, {"weigh"}},
      {"a header behind #include_next", {{"second/layered.hpp", "7", "9"}}, {"weigh"}},
      {"a file of -imacros", {{"macros.hpp", "5", "6"}}, {"weigh"}},
      {"a definition in a response file", {{"flags.rsp", "FILE=3", "FILE=4"}}, {"weigh"}},
      {"a static library", {{"archive.cpp", "2 * clamped", "4 * clamped"}}, {"twice"}},
      {"a private header of a library's library", {{"inner_limits.hpp", "1000", "999"}}, {"twice"}},
      {"a shared library", {{"shared.cpp", "21", "22"}}, {"mix"}},
      {"a size's name",
       {{"tune.cpp", "p.size(\"rounds\", {1});\n  const int n = p.size(\"n\", {2048})",
         "p.size(\"n\", {2048});\n  const int n = p.size(\"rounds\", {1})"}},
       {"twice"}},
      {"a plain argument", {{"tune.cpp", "x, 9, n", "x, 8, n"}}, {"weigh"}},
      {"a fill function", {{"tune.cpp", "i % 7", "i % 9"}}, {"twice"}},
      {"a computed argument", {{"tune.cpp", "count - 1", "count - 2"}}, {"mix"}},
      {"the level of optimisation",
       {{"CMakeLists.txt", "target_include", "target_compile_options(tune PRIVATE -O0)\ntarget_include"}},
       {"weigh", "twice", "mix"}},

      {"the generated header in the tuner",
       {{"tune.cpp", "constexpr auto space", "#include \"tuned.hpp\"\nconstexpr auto space"}}},
  });
}

TEST_CASE("an edit that is undone after tuning brings back the earlier results, whatever else has been renamed") {
  edited_project project("edited_host");
  tune_host_project(project);
  const std::string header = read_file(project.path("tuned.hpp"));
  project.edit("vendor/vendored.hpp", "11", "13");
  CHECK_THAT(project.build("tuning_tune"), mentions("6 measured, 0 reused") && !mentions("wrong_result"));
  project.edit("vendor/vendored.hpp", "13", "11");
  if (GENERATE(false, true)) project.edit("kernels.hpp", "place", "index");
  project.build("tuning_header");
  project.build("tuning_check");
  const auto rows_of_weigh = [](const std::string& text) { return text.substr(text.find("namespace weigh")); };
  CHECK(rows_of_weigh(read_file(project.path("tuned.hpp"))) == rows_of_weigh(header));

  // The records alone give the same header.
  run({built("warptune"), "emit", project.path("records.jsonl"), "--output", project.folder / "tuned.hpp"}).ok();
  CHECK(project.folder.read("tuned.hpp") == read_file(project.path("tuned.hpp")));
}

TEST_CASE("undoing an edit that made a winner wrong brings that winner back, and a harmless edit does not") {
  edited_project project("edited_host");
  tune_host_project(project);
  const auto winner = [&] {
    return run({built("warptune"), "lookup", project.path("records.jsonl"), "--kernel", "weigh", "--json", "--size",
                "n=2048", "--device", json_lines(project.path("records.jsonl"), "decision").front()["device"]["name"]})
        .value()["config"]["passes"];
  };
  project.edit("kernels.hpp", "+ offset", "+ offset + (C.passes == 1)");
  project.build("tuning_tune");
  project.edit("kernels.hpp", "return 1;", "return 2;");
  project.build("tuning_header");
  CHECK(winner() == 30);
  project.edit("kernels.hpp", " + (C.passes == 1)", "");
  project.build("tuning_header");
  project.build("tuning_check");
  CHECK(winner() == 1);
}

TEST_CASE("data from outside the source is judged with the code, whether it is accepted, measured again or put back") {
  edited_project project("edited_host");
  project.folder.write("my project/period.txt", "7");
  project.edit("tune.cpp", "[](int i) { return i % 7 + 1; }",
               "[period = read_period()](int i) { return i % period + 1; }");
  project.edit("tune.cpp", "constexpr auto space",
               "#include <fstream>\nint read_period() { int period = 0; std::ifstream(\"../period.txt\") >> period; "
               "return period; }\n"
               "constexpr auto space");
  tune_host_project(project);
  project.edit("period.txt", "7", "8");
  project.build("tuning_accept");
  CHECK(project.summary("Accepted").size() == 1);
  project.build("tuning_tune");
  project.edit("kernels.hpp", "return 1;", "return 2;");
  project.build("tuning_header");
  CHECK(project.summary("Tuned").size() == 3);
  project.edit("period.txt", "8", "7");
  project.build("tuning_header");
  CHECK(project.summary("Tuned").size() == 3);
  project.edit("period.txt", "7", "9");
  project.build("tuning_header");
  CHECK(project.summary("Stale").size() == 1);
}

TEST_CASE("results are current in a checkout at a longer path, where a library's __FILE__ is another") {
  edited_project project("edited_host");
  tune_host_project(project);
  const std::string other = project.folder / "a checkout with a much longer name";
  fs::remove_all(project.path("build"));
  project.edit("kernels.hpp", "return 1;", "return 2;");
  fs::copy(project.path(""), other, fs::copy_options::recursive);
  const words cmake = {"env", "CPATH=" + other + "/vendor", "WARPTUNE_CACHE_DIR=" + other + "/cache", paths::cmake};
  run(cmake + outside_project::settings() +
      words{"-S", other, "-B", other + "/build", "-G", "Ninja", outside_project::prebuilt(),
            std::string("-DCMAKE_CXX_COMPILER=") + paths::cxx})
      .ok();
  run(cmake + words{"--build", other + "/build", "--target", "tuning_header"}).ok();
  CHECK(read_file(other + "/tuned.hpp") == read_file(project.path("tuned.hpp")));
}

TEST_CASE("a build notices another compiler at the same path, and neither records nor the cache outlast it") {
  edited_project project("edited_host");
  tune_host_project(project);
  const std::string other = contains(paths::cxx, "clang") ? "g++" : "clang++-22";
  run({"sh", "-c", "ln -sf \"$(command -v $0)\" \"$1\"", other, project.folder / "bin/c++"}).ok();
  project.build("tuning_header");
  CHECK(project.summary("Stale").size() == 3);
  CHECK_THAT(project.build("tuning_tune"), mentions("6 measured, 0 reused, 2 compiled"));
  CHECK(json_lines(project.path("records.jsonl"), "decision").back()["toolchain"] !=
        json_lines(project.path("records.jsonl"), "decision").front()["toolchain"]);
  project.build("tuning_check");
}

TEST_CASE("results that nothing can judge stay in use and fail the check, until they are accepted") {
  edited_project project("edited_host");
  tune_host_project(project);
  replace_file(project.path("records.jsonl"), project.as_released());
  CHECK_THAT(project.build("tuning_header"), mentions("nothing tells whether winners are stale: mix on"));
  CHECK(project.summary("Perhaps stale").size() == 3);
  CHECK(project.try_build("tuning_check").status != 0);

  CHECK_THAT(project.build("tuning_accept"), mentions("accepted 1 config of weigh"));
  project.build("tuning_check");
  project.edit("kernels.hpp", "place", "index");
  project.edit("shared.cpp", "21", "22");
  project.build("tuning_header");
  CHECK(project.summary("Accepted").size() == 2);
  CHECK(project.summary("Stale").size() == 1);

  project.edit("kernels.hpp", "{\n    for (int i = 0; i < n; ++i) y[i] = mixed",
               "{\n    static_assert(C.passes > 1);\n    for (int i = 0; i < n; ++i) y[i] = mixed");
  CHECK_THAT(project.try_build("tuning_accept").out,
             mentions("refused mix on") && mentions("passes=1 does not compile"));
  CHECK(project.summary("Stale").size() == 1);
}
