#include <warptune/detail/records/encode.hpp>

#include "../support/process.hpp"
#include "../support/sample_heuristic.hpp"

namespace heuristic_tools {

std::string saved(const scratch& folder, const record_set& records) {
  std::string lines;
  for (const kernel_schema& each : records.schemas) lines += json_text(encode(each)) + "\n";
  for (const decision& each : records.decisions) lines += json_text(encode(each)) + "\n";
  return folder.write("r.jsonl", lines);
}

ended tool(const words& arguments) { return run(words{built("warptune")} + arguments); }

json looked_up_in(const std::string& records, const std::string& device, std::int64_t n, const words& more = {}) {
  return tool(words{"lookup", records, "--json", "--device", device, fmt::format("--size=n={}", n)} + more).value();
}

/// Runs the fixture's tuner.
void tune(const std::string& records, const words& options) {
  run(words{fixture("tune_incumbent"), "tune", "--records", records, "--quiet"} + options).ok();
}

/// Requires that the records alone give what the tuner writes, and gives that.
std::string agreed_header(const std::string& records) {
  const scratch own;
  const scratch alone;
  run({fixture("tune_incumbent"), "emit", "--records", records, "--header", own / "t.hpp"}).ok();
  tool({"emit", records, "--output", alone / "t.hpp"}).ok();
  REQUIRE(alone.read("t.hpp") == own.read("t.hpp"));
  tool({"diff", "--exit-code", records, own / "t.hpp"}).ok();
  return own.read("t.hpp");
}

TEST_CASE("lookup says when the heuristic serves and why, and gives no config that it does not know") {
  const scratch folder;
  const std::string records = saved(folder, records_with_heuristic());
  const json tuned = looked_up_in(records, "A100", 100);
  CHECK(tuned["config"]["block"] == 64);
  CHECK(tuned["level"] == "heuristic");
  CHECK(tuned["reason"] == "my::choose gives it, since no gain is confirmed at these sizes");
  CHECK(tuned["not_evaluated"].empty());

  const json far = looked_up_in(records, "A100", 20'001);
  CHECK(far["config"].is_null());
  CHECK(far["heuristic"] == "my::choose");
  CHECK(far["not_evaluated"] == json::array({"my::choose"}));
  CHECK(far["reason"] == "my::choose gives it, since these sizes are too far from any with a confirmed gain");
  for (const json& each : far["passed_over"]) CHECK((each["config"]["block"] == 128 || each["config"]["block"] == 512));

  const json twin = looked_up_in(records, "NVIDIA A30", 10'000, {"--arch", "80"});
  CHECK(twin["config"]["block"] == 256);
  CHECK(twin["reason"] == "my::choose gives it, since this device is not tuned");
}

TEST_CASE("lookup says on which config of the heuristic a listed departure depends") {
  const scratch folder;
  const std::string records = saved(folder, records_with_heuristic());
  const json tuned = looked_up_in(records, "A100", 10'000);
  CHECK(tuned["config"]["block"] == 512);
  CHECK(tuned["level"] == "device");
  CHECK_THAT(tuned["reason"].get<std::string>(), mentions("in place of block=256 from my::choose"));
  CHECK_FALSE(tuned.contains("if_heuristic_gives"));

  const json near = looked_up_in(records, "sm_80", 20'000);
  CHECK(near["level"] == "architecture");
  CHECK(near["if_heuristic_gives"]["block"] == 256);
  CHECK_THAT(near["reason"].get<std::string>(), mentions("if my::choose gives block=256 here"));
}

TEST_CASE("lookup takes the table where the heuristic's config cannot run") {
  const scratch folder;
  record_set records = records_with_heuristic();
  records.schemas[0].heuristic->configs[1].only_on = {90};
  const json said = looked_up_in(saved(folder, records), "NVIDIA A30", 10'000, {"--arch", "80"});
  CHECK(said["config"]["block"] == 512);
  CHECK(said["level"] == "architecture");
  CHECK_THAT(said["reason"].get<std::string>(), mentions("my::choose gives block=256, which cannot run here"));
  CHECK_THAT(said["passed_over"].dump(), mentions("compiles only for sm_90"));
}

TEST_CASE("macros and vLLM's table keep the heuristic's config where no gain is confirmed") {
  const scratch folder;
  record_set records = records_with_heuristic();
  // The heuristic has been edited since, so the winner at n=100 has never met its config.
  records.schemas[0].heuristic->choices[{80, {100}}] = 1;
  records.schemas[0].problems[0].weight = 9;
  const std::string file = saved(folder, records);
  const ended exported = tool({"export", file, "--format", "vllm"});
  CHECK(exported.value() == json{{"100", {{"block", 256}}}, {"10000", {{"block", 512}}}});
  CHECK_THAT(exported.err, mentions("cannot call the heuristic of copy"));

  const auto macros = [&] {
    tool({"emit", saved(folder, records), "--output", folder / "t.hpp", "--defines", folder / "d.h"}).ok();
    return folder.read("d.h");
  };
  CHECK_THAT(macros(), mentions("the heuristic's config on A100") && mentions("#define block 256"));
  records.schemas[0].problems[0].weight = 1;
  CHECK_THAT(macros(), mentions("the winner on A100") && mentions("#define block 512"));
  records.decisions.clear();
  CHECK_THAT(macros(), mentions("not the heuristic's") && mentions("#define block 128"));
  CHECK_THAT(folder.read("t.hpp"), mentions("\n// Untuned: copy keeps its heuristic\n"));
}

TEST_CASE("a machine with another compiler keeps its departures in merged records, unless its heuristic differs") {
  const scratch folder;
  record_set records = records_with_heuristic();
  kernel_schema& later = records.schemas.emplace_back(kernel_schema(records.schemas[0]));
  later.code_hash = "other compiler";
  later.at = "2026-02-01T00:00:00.000000Z";
  later.heuristic->choices = {{{80, {100}}, 0}};
  CHECK(looked_up_in(saved(folder, records), "A100", 10'000)["config"]["block"] == 512);
  later.heuristic->choices = {{{80, {100}}, 1}};
  CHECK(looked_up_in(saved(folder, records), "A100", 10'000)["level"] == "heuristic");
}

TEST_CASE("the records alone give the tuner's header, after two devices' are merged and after they are pruned") {
  const scratch folder;
  const std::string records = folder / "r.jsonl";
  tune(records, {"--kernel", "listed", "--kernel", "learned"});
  tune(records, {"--kernel", "keyed", "--key", "type=int,width=2", "--measurements", "60"});
  CHECK_THAT(agreed_header(records), mentions("departures_on_") && mentions("departs_on_"));

  // Only this device's schema has the heuristic's choice at this size.
  const std::string other = folder / "other.jsonl";
  tune(other, {"--kernel", "listed", "--size", "n=300000"});
  const std::string name = json_lines(other, "decision").at(0)["device"]["name"].dump();
  folder.write("other.jsonl", replaced(folder.read("other.jsonl"), name, "\"Another CPU\""));
  const std::string merged = folder / "merged.jsonl";
  tool({"merge", records, other, "--output", merged}).ok();
  const std::string header = agreed_header(merged);
  CHECK_THAT(header, mentions("departures_on_another_cpu"));

  // The first of two equal runs is of no more use.
  json repeated = json_lines(merged, "decision").at(0);
  repeated["at"] = "2020-01-01T00:00:00.000000Z";
  folder.write("merged.jsonl", folder.read("merged.jsonl") + json_text(repeated) + "\n");
  tool({"prune", merged}).ok();
  CHECK_THAT(folder.read("merged.jsonl"), !mentions("2020-01-01"));
  CHECK(agreed_header(merged) == header);

  const json far = looked_up_in(merged, parse_json(name), 900'000, {"--kernel", "learned"});
  CHECK(far["reason"] == "incumbent::choose gives it, since these sizes are too far from the tuned ones");
  const json learned = tool({"export", merged, "--format", "vllm", "--kernel", "learned"}).value();
  CHECK_FALSE(learned.contains("1"));
  CHECK(learned["4096"]["block"] == 16);
}

TEST_CASE("accepted winners keep their departures, unless the heuristic no longer gives what they have beaten") {
  const scratch folder;
  const std::string records = folder / "r.jsonl";
  tune(records, {"--kernel", "listed"});
  const std::string code = json_lines(records, "decision").at(0)["code"].dump();
  const std::string measured = folder.read("r.jsonl");
  std::string of_earlier_code;
  for (const std::string_view line : split(measured, '\n')) {
    if (!contains(line, "\"fingerprint\"")) of_earlier_code += replaced(line, code, "\"earlier\"") + "\n";
  }
  folder.write("r.jsonl", of_earlier_code);
  const words accept = {fixture("tune_incumbent"), "accept", "--records", records, "--header", folder / "t.hpp"};
  run(accept).ok();
  CHECK_THAT(agreed_header(records), mentions("// Accepted: listed") && mentions("departures_on_"));

  run(words{"env", "INCUMBENT_CASE=mended"} + accept).ok();
  CHECK_THAT(folder.read("t.hpp"), mentions("The heuristic stays") && !mentions("departures_on_"));
  const scratch alone;
  tool({"emit", records, "--output", alone / "t.hpp"}).ok();
  CHECK(alone.read("t.hpp") == folder.read("t.hpp"));
}

}  // namespace heuristic_tools
