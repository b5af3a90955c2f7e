#include "../support/process.hpp"

TEST_CASE("bad usage exits 2 with a sentence that names the cause") {
  const auto [arguments, cause] = GENERATE(table<words, std::string>({
      {words{}, "Usage: tune_sleeper COMMAND"},
      {{"toon"}, "no command 'toon'"},
      {{"tune", "--nope"}, "nope"},
      {{"tune", "extra"}, "unexpected argument 'extra'"},
      {{"tune", "--budget", "-3"}, "--budget needs a whole number of 1 or more"},
      {{"tune", "--time", "soon"}, "--time needs a time"},
      {{"tune", "--strategy", "psychic"}, "no strategy 'psychic'"},
      {{"tune", "--kernel", "other"}, "choose from sleeper"},
      {{"tune", "--size", "q=1"}, "names no size"},
      {{"tune", "--cache", "tepid"}, "cold or warm"},
      {{"tune", "--pin", "id=900"}, "not a config of sleeper"},
      {{"tune", "--records", "same", "--header", "./same"}, "the same file"},
      {{"tune", "--records", "/"}, "cannot read /"},
      {{"emit"}, "--header is required"},
  }));
  const ended result = run(words{fixture("tune_sleeper")} + arguments);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, mentions(cause));
}

TEST_CASE("the warptune command never overwrites records") {
  const scratch folder;
  const std::string records = read_file(in_source("tests/records/version_1.jsonl"));
  const std::string file = folder.write("a,b.jsonl", records);
  CHECK_THAT(run({built("warptune"), "emit", file, "--output", file}).err, mentions("would overwrite"));
  CHECK_THAT(run({built("warptune"), "emit", folder / "absent", "--output", folder / "h.hpp"}).err,
             mentions("No such file"));
  CHECK(run({built("warptune"), "merge", folder.write("empty", ""), "--output", file, "--json"}).value()["records"] ==
        5);
  CHECK(folder.read("a,b.jsonl") == records);
}

TEST_CASE("progress is a bar on a terminal, and plain lines elsewhere") {
  const std::string command = "'" + fixture("tune_sleeper") + "' tune --budget 60";
  CHECK_THAT(run({"sh", "-c", command}).ok().err, mentions("sleeper 60/60, best ") && !mentions("\033"));
  CHECK_THAT(run({"env", "TERM=xterm", "script", "-qec", command, "/dev/null"}).ok().out,
             mentions("\r\033[Ksleeper [") && mentions(" left"));
}
