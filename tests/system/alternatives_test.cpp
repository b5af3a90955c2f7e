#include "header_forms.hpp"
#include "on_demand.hpp"

namespace {

words tune_choices(const scratch& folder) {
  return with_cache(folder) + words{fixture("tune_choices"), "tune", "--json", "--records", folder / "r.jsonl"};
}

/// What the application prints with the header in `folder`.
std::string dispatched_choices(const scratch& folder) {
  run(words{paths::cxx, "-std=c++17", "-I" + folder / "", "-I" + in_source("tests/tuners"),
            in_source("tests/tuners/choices_app.cpp"), "-o", folder / "app"} +
      header_forms::strict_warnings)
      .ok();
  return run({folder / "app"}).ok().out;
}

/// The status of each config that a kernel has measured, by the config's JSON.
std::map<std::string, std::string> statuses_of(const std::string& records, const std::string& kernel) {
  std::map<std::string, std::string> all;
  for (const json& each : json_lines(records, "measurement")) {
    if (each["kernel"] == kernel) all[each["config"].dump()] = each.contains("time_ms") ? "timed" : each["status"];
  }
  return all;
}

}  // namespace

TEST_CASE("one table chooses among alternatives, and every tool keeps them apart") {
  const scratch folder;
  const std::string records = folder / "r.jsonl";
  const std::string header = folder / "choices_tuned.hpp";
  run(tune_choices(folder) + words{"--header", header}).ok();
  CHECK_THAT(dispatched_choices(folder), mentions("tiled 4 2 is 0, gives 42\nsplit 4 is 1, gives 42\n"
                                                  "library is 2, gives 42\ntiled 4 2 is 0, gives 42\n"));
  CHECK_THAT(read_file(header), mentions("{alternative_split{/*parts=*/4, /*block=*/8}}"));

  const auto statuses = statuses_of(records, "twice");
  CHECK(statuses.size() == 5 + 3 + 1);
  CHECK(statuses.at(R"({"alternative":"split","block":16,"parts":2})") == "timed");
  CHECK(statuses.at(R"({"alternative":"library"})") == "timed");
  for (const char* type : {"schema", "measurement", "decision", "validation", "fingerprint"})
    CHECK(json_lines(records, type).at(0)["warptune"] == 2);
  CHECK(run(tune_choices(folder)).value()["measured"] == 0);

  const std::string again = folder / "again/choices_tuned.hpp";
  run({built("warptune"), "emit", records, "--output", again}).ok();
  CHECK(read_file(again) == read_file(header));
  CHECK_THAT(run({built("warptune"), "diff", header, records}).ok().out, !mentions("alternative="));
  CHECK_THAT(run({built("warptune"), "lookup", records, "--device",
                  json_lines(records, "decision")[0]["device"]["name"], "--size", "n=1000"})
                 .ok()
                 .out,
             mentions("alternative=library"));

  const std::string table = folder / "r.csv";
  run({built("warptune"), "export", records, "--format", "csv", "--output", table}).ok();
  CHECK_THAT(read_file(table), mentions(",library,,,,"));
  run({built("warptune"), "emit", table, "--output", folder / "imported.hpp"}).ok();
  run(words{paths::cxx, "-std=c++17", "-fsyntax-only", "-include", folder / "imported.hpp", folder.write("e.cpp", "")} +
      header_forms::strict_warnings)
      .ok();
  CHECK(run({built("warptune"), "replay", table, "--size", "n=100", "--budget", "9", "--json"})
            .value()["mean_fraction_of_optimum"] == 1);
  CHECK_THAT(run({built("warptune"), "export", records, "--size", "n=10", "--format", "kernel-tuner"}).err,
             mentions("cannot hold alternatives"));

  const words pin = {built("warptune"), "emit", records, "--output", header, "--pin"};
  run(pin + words{"alternative=split,block=16"}).ok();
  CHECK_THAT(dispatched_choices(folder), mentions("split 2 is 1") && !mentions("tiled"));
  CHECK_THAT(run({built("warptune"), "diff", again, header}).ok().out, mentions("alternative=split"));
  CHECK_THAT(run(pin + words{"alternative=split,passes=1"}).err, mentions("is not a config of twice"));
}

TEST_CASE("a search opens with the default config of every alternative") {
  const scratch folder;
  run(tune_choices(folder) + words{"--size", "n=100", "--budget", "3"}).ok();
  CHECK(statuses_of(folder / "r.jsonl", "twice") ==
        std::map<std::string, std::string>{{R"({"alternative":"tiled","block":3,"passes":1})", "timed"},
                                           {R"({"alternative":"split","block":8,"parts":2})", "timed"},
                                           {R"({"alternative":"library"})", "timed"}});
}

TEST_CASE("a learned table chooses among alternatives, and asks the valid() of each") {
  const scratch folder;
  run(tune_choices(folder) + words{"--size", "n=2,3,5,10,20,40,60,80,100,200,300,400,600,800,1000,2000",
                                   "--measurements", "200", "--header", folder / "choices_tuned.hpp"})
      .ok();
  CHECK_THAT(folder.read("choices_tuned.hpp"),
             mentions("// Learned") && mentions("is_valid_alternative(0, std::get<1>"));
  CHECK_THAT(dispatched_choices(folder), mentions("tiled 4 2 is 0, gives 42\nsplit 4 is 1, gives 42\nlibrary is 2"));
}

TEST_CASE("each mistake in a body with alternatives gets one sentence") {
  const scratch folder;
  const auto [body, sentence] = GENERATE(table<std::string, std::string>({
      {"return p.call(y)", "returns one_of(...), with a call for each"},
      {"return p.one_of(p.call(y))", "one call for each alternative"},
      {"return p.one_of(p.call(y), p.enqueue(y))", "every alternative or none must use it"},
  }));
  const std::string source = R"(#include <warptune/alternatives.hpp>
    void f(float*);
    WARPTUNE_ALTERNATIVES(k, (a, warptune::space(), f), (b, warptune::space(), f))(warptune::problem& p) {
      auto y = p.output<float>(1);)" +
                             body + ";}";
  const std::string complaint = run(cxx_command() + words{"-fsyntax-only", folder.write("t.cpp", source)}).err;
  CHECK_THAT(complaint, mentions(sentence));
  CHECK(header_forms::occurrences_in(complaint, "error: ") == 1);
}
