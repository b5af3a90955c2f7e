#include "../support/process.hpp"

namespace heuristic_tests {

class incumbent_project {
 public:
  ended tuner(const std::string& command, const words& options, const std::string& chosen_case = "") const {
    return run(words{"env", "INCUMBENT_CASE=" + chosen_case, fixture("tune_incumbent"), command, "--records", records} +
               options);
  }

  /// What the C++17 application prints for these sizes.
  std::string answers(const words& sizes) const {
    run({paths::cxx, "-std=c++17", "-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror",
         "-I" + folder / "", "-I" + in_source("tests/tuners"), in_source("tests/tuners/incumbent_app.cpp"), "-o",
         folder / "app"})
        .ok();
    return run(words{folder / "app"} + sizes).ok().out;
  }

  scratch folder;
  std::string records = folder / "r.jsonl";
  std::string header = folder / "incumbent_tuned.hpp";
};

TEST_CASE("an untuned header is the heuristic, and a tuned one departs where that is slow") {
  const incumbent_project project;
  project.tuner("emit", {"--header", project.header}).ok();
  CHECK(project.answers({"100", "10000"}) == "kept 4 4 4 4\nkept 2 2 2 16\n");

  const ended tuned = project.tuner("tune", {"--header", project.header, "--measurements", "400", "--quiet"}).ok();
  CHECK_THAT(tuned.out, mentions("over the heuristic") && mentions("Its worst loss is"));
  CHECK(project.answers({"30", "10000", "9000000"}) == "kept 4 4 4 4\nown 16 16 16 16\nkept 2 2 2 16\n");
  CHECK_THAT(read_file(project.header), mentions("//   It departs from the heuristic around 1 of 2 tuned sizes."));

  const scratch other;
  run({built("warptune"), "emit", project.records, "--output", other / "incumbent_tuned.hpp"}).ok();
  CHECK(other.read("incumbent_tuned.hpp") == read_file(project.header));

  const json benched = project.tuner("bench", {"--kernel", "listed", "--size", "n=10000", "--json", "--quiet"}).value();
  std::map<std::string, json> by_subject;
  for (const json& each : benched["results"]) by_subject[each["subject"]] = each;
  CHECK(by_subject["heuristic"]["config"]["block"] == 2);
  CHECK(by_subject["tuned"]["config"]["block"] == 16);
  CHECK(by_subject["tuned"]["baseline"] == "the heuristic");
  const json fresh = project.tuner("bench", {"--kernel", "learned", "--fresh", "3", "--json", "--quiet"}).value();
  CHECK(fresh["tables"][0]["baseline"] == "the heuristic");
}

TEST_CASE("a wrong config of the heuristic is left out with a warning, and fails --strict") {
  const incumbent_project project;
  const words options = {"--kernel", "listed", "--header", project.header, "--quiet"};
  CHECK_THAT(project.tuner("tune", options, "wrong").ok().err,
             mentions("the heuristic of listed is passed over for one of its configs: block=2 has a fault"));
  CHECK_THAT(project.answers({"9000000"}), Catch::Matchers::StartsWith("own 16 "));
  CHECK(project.tuner("tune", options + words{"--strict"}, "wrong").status == 1);
}

}  // namespace heuristic_tests
