#include "project.hpp"

TEST_CASE("a project tunes through add_subdirectory with Make: frozen, on demand, stale and strict") {
  const outside_project project("host");
  outside_project::copy_warptune(project.path("third_party/warptune"));
  project.configure({"-G", "Unix Makefiles", outside_project::prebuilt()});
  CHECK_THAT(project.build(), mentions("the header holds its default config") && !mentions("src/parts"));
  CHECK(project.app() == "repeats=50 total=6\n");
  CHECK_FALSE(file_exists(project.path("tuning/sum.jsonl")));

  project.configure({"-DWARPTUNE_MODE=ON_DEMAND"});
  CHECK_THAT(project.build("sum_tuning_tune"), mentions("3 measured"));
  project.build();
  CHECK(project.app() == "repeats=1 total=6\n");
  CHECK_THAT(project.build(), !mentions("Building") && !mentions("Updating") && !mentions("Fingerprinting"));
  const std::string records = read_file(project.path("tuning/sum.jsonl"));
  CHECK_THAT(records, !mentions(project.folder / ""));

  CHECK_THAT(project.test().ok().out, mentions("Passed: 1 pass"));
  project.edit("budgets.ini", "16 ms", "0.001 ns");
  CHECK_THAT(project.test().out, mentions("Failed: 1 fail") && mentions("1 tests failed"));

  // Beside an earlier run that took no time at all, the tuned config is a regression.
  project.edit("budgets.ini", "0.001 ns", "16 ms");
  json earlier = json_lines(project.path("build/sum_budgets.jsonl"), "benchmark").at(1);
  earlier.update({{"time_ms", 1e-9}, {"samples_ms", std::vector(30, 1e-9)}});
  replace_file(project.path("earlier.jsonl"), json_text(earlier) + '\n');
  project.edit("CMakeLists.txt", "BUDGETS budgets.ini", "BUDGETS budgets.ini AGAINST earlier.jsonl");
  project.configure({"-DWARPTUNE_MODE=FROZEN"});
  CHECK_THAT(project.test().out, mentions("slower by over") && mentions("1 tests failed"));

  project.edit("repeat.cpp", "running + x[i]", "running + x[i] + (x[i] > 100 ? 1 : 0)");
  CHECK_THAT(project.build(), mentions("stale"));
  CHECK(project.app() == "repeats=1 total=6\n");
  project.edit("CMakeLists.txt", "LINK kernels", "LINK kernels STRICT");
  CHECK(project.try_build().status != 0);
  project.edit("CMakeLists.txt", "STRICT", "STRICT PIN repeats=20");
  project.build();
  CHECK(project.app() == "repeats=20 total=6\n");
  CHECK(read_file(project.path("tuning/sum.jsonl")) == records);
}

TEST_CASE("a project tunes at build time through FetchContent with Ninja, and only what changed") {
  const outside_project project("host");
  const std::string repository = project.folder / "warptune";
  outside_project::copy_warptune(repository);
  const words git = {"git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"};
  run(git + words{"init", "-b", "main"}).ok();
  run(git + words{"add", "."}).ok();
  run(git + words{"commit", "-m", "Import"}).ok();
  project.configure({"-G", "Ninja", "-DFETCH=ON", outside_project::prebuilt(), "-DWARPTUNE_MODE=BUILD",
                     "-DCMAKE_CXX_COMPILER_LAUNCHER=env",
                     fmt::format("-DCMAKE_CXX_COMPILER=env;{};-DFROM_CXX=3", paths::cxx)});
  CHECK_THAT(project.build(), mentions("3 measured"));
  CHECK(project.app() == "repeats=1 total=6\n");
  CHECK_THAT(project.build(), !mentions("Building") && !mentions("3 measured"));
  CHECK_THAT(project.build(), mentions("no work to do"));

  project.edit("tune_sum.cpp", "{1, 20, 50}", "{1, 20, 30, 50}");
  CHECK_THAT(project.build(), mentions("1 measured, 3 reused") && !mentions("app.cpp"));
  project.edit("include/my/sum.hpp", "C.repeats", "2 * C.repeats");
  CHECK_THAT(project.build(), mentions("4 measured, 0 reused"));
  CHECK(json_lines(project.path("tuning/sum.jsonl"), "measurement").size() == 8);

  // On demand, variants get the project's includes and definitions, those in CXX too, and call the library that the
  // tuner links.
  project.edit("tune_sum.cpp", "{1, 20, 30, 50}))", "{1, 10, 20, 30, 50})).on_demand()");
  CHECK_THAT(project.build(), mentions("1 measured, 4 reused") && !mentions("_error"));
  project.edit("include/my/sum.hpp", "2 * C.repeats", "FROM_CXX * C.repeats");
  CHECK_THAT(run({"env", "WARPTUNE_CACHE_DIR=" + project.folder / "empty", project.path("build/tune_sum"), "tune"}).err,
             mentions("has changed since this tuner was built"));
  CHECK_THAT(project.build(), mentions("5 measured, 0 reused, 5 compiled") && !mentions("_error"));
}

TEST_CASE("prebuilt parts are passed over if their sources or the flags that matter differ") {
  const outside_project project("host");
  outside_project::copy_warptune(project.path("third_party/warptune"));
  const auto steps = [&] {
    project.configure({"-G", "Ninja", outside_project::prebuilt()});
    return run({"ninja", "-C", project.path("build"), "-t", "commands", "tune_sum"}).ok().out;
  };
  CHECK_THAT(steps(),
             mentions("prebuilt/libwarptune_tuning_part.a") && !mentions("src/parts") && !mentions("scan.cpp"));
  project.edit("CMakeLists.txt", "if(FETCH)", "add_compile_options(-D_GLIBCXX_DEBUG)\nif(FETCH)");
  CHECK_THAT(steps(), mentions("src/parts/tuning.cpp") && !mentions("prebuilt/lib") && !mentions("scan.cpp"));
  project.edit("CMakeLists.txt", "-D_GLIBCXX_DEBUG", "-Wall");
  CHECK_THAT(steps(), !mentions("src/parts"));
  project.folder.write("my project/third_party/warptune/include/warptune/left_by_an_older_release.hpp", "");
  CHECK_THAT(steps(), !mentions("src/parts"));
  project.edit("CMakeLists.txt", "if(FETCH)", R"(
    add_library(inner INTERFACE)
    target_compile_definitions(inner INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
    add_library(outer INTERFACE)
    target_link_libraries(outer INTERFACE $<BUILD_INTERFACE:inner>)
    link_libraries(outer)
    if(FETCH))");
  CHECK_THAT(steps(), mentions("src/parts/tuning.cpp"));
  project.edit("CMakeLists.txt", "link_libraries(outer)", "");
  project.append("third_party/warptune/include/warptune/error.hpp", "// changed\n");
  CHECK_THAT(steps(), mentions("src/parts/tuning.cpp") && mentions("scan.cpp") && !mentions("prebuilt/"));
}
