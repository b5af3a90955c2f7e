#include "edited_project.hpp"
#include "on_demand.hpp"

TEST_CASE("a family compiles only the members that a command needs, and judges each alternative apart") {
  edited_project project("members");
  project.configure({"-G", "Ninja", outside_project::prebuilt()});
  project.build("tune");
  const auto tuner = [&](const std::string& command, const words& more) {
    return run(with_cache(project.folder) + words{project.path("build/tune"), command} + more);
  };
  const words files = {"--records", project.path("records.jsonl"), "--header", project.path("tuned.hpp")};
  const words two_members = {"--key", "type=double", "--key", "offset=7,8"};

  CHECK_THAT(tuner("emit", files).ok().err, !mentions("compiling"));
  CHECK_THAT(tuner("plan", {"--key", "offset=13"}).err,
             mentions("the member add<type=int, offset=13> does not compile") && mentions("thirteen is not supported"));
  CHECK_THAT(tuner("compile", two_members).ok().err, mentions("compiling 2 members of add"));
  const ended tuned = tuner("tune", files + two_members + words{"--validation-time", "0.05s"});
  CHECK_THAT(tuned.ok().err, !mentions("members of add"));
  CHECK_THAT(tuned.out, mentions("alternative=up step=2") && mentions("alternative=down") && mentions("plain"));

  const std::string header = read_file(project.path("tuned.hpp"));
  run({built("warptune"), "emit", project.path("records.jsonl"), "--output", project.folder / "tuned.hpp"}).ok();
  CHECK(project.folder.read("tuned.hpp") == header);

  // The rows of each alternative that are marked stale, after one more edit.
  const auto stale_after = [&](const std::string& file, const std::string& from, const std::string& to) {
    project.edit(file, from, to);
    project.build("tune");
    CHECK_THAT(tuner("emit", files).ok().err, mentions("compiling 2 members of add"));
    const std::string text = read_file(project.path("tuned.hpp"));
    CHECK_THAT(text, !mentions("Perhaps stale"));
    std::map<std::string, int> stale;
    for (const std::string_view line : split(text, '\n')) {
      if (contains(line, "{/*n=*/") && contains(line, "stale")) ++stale[contains(line, "_up{") ? "up" : "down"];
    }
    project.edit(file, to, from);
    return stale;
  };
  CHECK(stale_after("tune.cpp", "count > 0 ?", "count > 1 ?") == std::map<std::string, int>{{"down", 2}});
  CHECK(stale_after("kernels.hpp", "? 10 :", "? 9 :") == std::map<std::string, int>{{"up", 2}});

  // The hash of the code leaves the space out, and the members' libraries must not.
  project.edit("tune.cpp", "{1, 2}", "{1, 2, 3}");
  CHECK_THAT(tuner("plan", {"--key", "offset=9"}).err, mentions("build it again"));
  project.build("tune");
  CHECK(tuner("plan", two_members + words{"--json"}).value()["kernels"][0]["configs"] == 4);
}
