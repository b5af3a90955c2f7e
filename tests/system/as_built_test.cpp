#include "on_demand.hpp"
#include "project.hpp"

TEST_CASE("variants are judged and shipped as the build compiles them") {
  const outside_project project("as_built");
  outside_project::copy_warptune(project.path("third_party/warptune"));
  project.configure({"-G", GENERATE("Unix Makefiles", "Ninja Multi-Config"), outside_project::prebuilt(),
                     "-DCMAKE_CONFIGURATION_TYPES=Release",
                     "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=" + project.path("build")});
  project.build();
  const std::string records = project.path("probes.jsonl");
  const words tuner = with_cache(project.folder) + words{project.path("build/tune_probes")};
  const auto tune = [&](const std::string& kernel) {
    return run(tuner + words{"tune", "--json", "--records", records, "--kernel", kernel});
  };

  // Flags, a precompiled header, the order of folders and the tuner's inline variables all reach a variant.
  for (const char* kernel : {"flags", "wrong_only_when_lean"}) {
    const json result = tune(kernel).value()["results"][0];
    CHECK(result["config"]["passes"] == 1);
    CHECK(timed_in(result) == 2);
  }
  CHECK_THAT(read_file(records), !mentions("wrong_result"));

  const json report = tune("wrong_only_as_built").value();
  CHECK(report["results"][0]["config"]["passes"] == 40);
  CHECK(report["validations"][0]["status"] == "wrong_result");

  const ended refused = tune("has_own_copy");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, mentions("has its own copy of each variable that is not inline"));

  // The header leaves a member that is not tuned as the tuner had it.
  project.build();
  CHECK(project.app() == "passes=1 quarter=10\n");

  const auto is_stale_after = [&](const std::string& file, const std::string& from, const std::string& to) {
    const auto is_stale = [&] {
      project.build("tune_probes");
      return run(tuner + words{"emit", "--json", "--records", records, "--header", project.folder / "h.hpp"})
                 .value()["stale"] > 0;
    };
    REQUIRE_FALSE(is_stale());
    project.edit(file, from, to);
    const bool stale = is_stale();
    project.edit(file, to, from);
    return stale;
  };
  CHECK(is_stale_after("CMakeLists.txt", "-funsigned-char", "-fsigned-char"));
  CHECK(is_stale_after("own/which.hpp", "32", "33"));
  CHECK(is_stale_after("prefix.hpp", "16", "17"));
}
