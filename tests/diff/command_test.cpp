#include "../support/process.hpp"

namespace {

ended warptune_diff(const words& given) { return run(words{built("warptune"), "diff"} + given); }

std::string diff_fixture(const std::string& name) { return in_source("tests/diff/" + name); }

constexpr const char* no_change = "No change: every device gets the same config at every size.\n";

/// Two sizes on two cards. At the larger size on the first, rows=4 takes `time`.
std::string blocks_csv(const std::string& time) {
  return "kernel,device,size:n,block,rows,time_ms\n"
         "copy,A100 <b>|*,16,32,1,0.5\ncopy,A100 <b>|*,16,32,4,2\ncopy,A100 <b>|*,256,32,1,4\n"
         "copy,H100,16,32,1,1\ncopy,H100,256,32,1,3\ncopy,A100 <b>|*,256,32,4," +
         time + "\n";
}

}  // namespace

TEST_CASE("warptune diff prints a change as text, Markdown, CSV and JSON") {
  const scratch folder;
  const words files = {folder.write("old.csv", blocks_csv("8")), folder.write("new.csv", blocks_csv("2"))};
  CHECK(warptune_diff(files).ok().out ==
        "1 change of config, 1 measured faster.\n\n"
        "copy on A100 <b>|* (sm_80)\n"
        "  n>=65\n"
        "    before  block=32 [rows=1]\n"
        "    after   block=32 [rows=4]\n"
        "    gain    2.00x faster at n=256: 4.00 ms to 2.00 ms (timed in one search)\n"
        "    why     a faster config was measured, and is not confirmed\n");
  CHECK_THAT(warptune_diff(files + words{"--format", "markdown"}).ok().out,
             mentions("#### copy on A100 &lt;b&gt;\\|\\* (sm_80)\n") &&
                 mentions("| n&gt;=65 | block=32 **rows=1** | block=32 **rows=4** | 2.00x faster"));
  CHECK_THAT(warptune_diff(files + words{"--format", "csv"}).ok().out,
             mentions("n>=65,block=32 rows=1,block=32 rows=4,2.0000,measurements,faster_unconfirmed,"));
  const json changes = warptune_diff(files + words{"--json"}).value()["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["kernel"] == "copy");
  CHECK(changes[0]["device"]["arch"] == 80);
  CHECK(changes[0]["sizes"]["ranges"] ==
        parse_json(R"([{"least": {"n": 65}, "most": {"n": null}, "conditions": []}])"));
  CHECK(changes[0]["before"] == parse_json(R"({"block": 32, "rows": 1})"));
  CHECK(changes[0]["changed"] == json{"rows"});
  CHECK(changes[0]["gain"]["speedup"] == 2);
  CHECK(changes[0]["reason"]["code"] == "faster_unconfirmed");
}

TEST_CASE("warptune diff filters, and exits with 1 only under --exit-code") {
  const scratch folder;
  const words files = {folder.write("old.csv", blocks_csv("8")), folder.write("new.csv", blocks_csv("2")),
                       "--exit-code"};
  CHECK(warptune_diff(files).status == 1);
  CHECK(warptune_diff(files + words{"--device", "a100", "--kernel", "copy"}).status == 1);
  CHECK(warptune_diff(files + words{"--device", "sm_90"}).ok().out == no_change);
  CHECK_THAT(warptune_diff(files + words{"--device", "sm_87"}).out, mentions("copy on sm_87\n  n>=65"));
  CHECK(warptune_diff(files + words{"--pin", "rows=4"}).ok().out == no_change);
}

TEST_CASE("warptune diff reads pipes and an empty side") {
  const scratch folder;
  const std::string results = folder.write("old.csv", blocks_csv("2"));
  run({built("warptune"), "emit", results, "--output", folder / "t.hpp"}).ok();
  CHECK(run({"bash", "-c", R"("$0" diff <(gzip -c "$1") <(cat "$2"))", built("warptune"), results, folder / "t.hpp"})
            .ok()
            .out == no_change);
  CHECK(warptune_diff({"/dev/null", folder.write("empty.hpp", "\n")}).ok().out == no_change);
  const json added = warptune_diff({"/dev/null", folder / "t.hpp", "--json"}).value()["changes"];
  CHECK(added.size() == 4);
  for (const json& each : added)
    CHECK((each["before"].is_null() && each["gain"].is_null() && each["reason"]["code"] == "new_kernel"));
}

TEST_CASE("warptune diff reads the headers of every layout, also after clang-format and with CRLF") {
  const scratch folder;
  const std::string records = diff_fixture("records.jsonl");
  run({built("warptune"), "emit", records, "--output", folder / "now.hpp"}).ok();
  CHECK(warptune_diff({diff_fixture("layout_4.txt"), folder / "now.hpp"}).ok().out == no_change);
  for (const std::string& file : {folder / "now.hpp", diff_fixture("layout_1.txt"), diff_fixture("layout_4.txt")}) {
    INFO(file);
    // The first layout had no bounds, so untuned architectures do differ.
    for (const char* device : {"A100", "H100"})
      CHECK(warptune_diff({records, file, "--device", device}).ok().out == no_change);
    CHECK(warptune_diff({"/dev/null", file, "--json"}).value()["changes"].size() > 5);
    const std::string unguarded = folder.write("plain.hpp", replaced(read_file(file), "// clang-format off", ""));
    for (const char* style : {"--style={BasedOnStyle: Google, ColumnLimit: 60, InsertBraces: true}", "--style=GNU"}) {
      const std::string formatted = run({"clang-format-22", style, unguarded}).ok().out;
      const std::string saved = folder.write("saved.hpp", "\xef\xbb\xbf" + replaced(formatted, "\n", "\r\n"));
      CHECK(warptune_diff({file, saved}).ok().out == no_change);
    }
  }
}

TEST_CASE("warptune diff refuses what it cannot compare, and names the cause") {
  const scratch folder;
  const std::string results = folder.write("old.csv", blocks_csv("8"));
  const std::vector<std::pair<words, std::string>> cases = {
      {{results}, "diff needs two files"},
      {{results, folder / "absent"}, "cannot read " + folder / "absent"},
      {{results, folder.write("own.hpp", "struct config {};\n")},
       "own.hpp is neither records nor a header that warptune generated"},
      {{folder.write("own", "#pragma once\n"), results}, "own is neither records nor a header"},
      {{results, results, "--kernel", "move"}, "no kernel matches 'move'; choose from copy"},
      {{results, results, "--device", "toaster"}, "H100 (sm_90)"},
      {{results, results, "--pin", "move:rows=4"}, "names no kernel"},
      {{results, results, "--format", "html"}, "--format needs"}};
  for (const auto& [given, cause] : cases) {
    const ended result = warptune_diff(given);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, mentions(cause));
  }
}
