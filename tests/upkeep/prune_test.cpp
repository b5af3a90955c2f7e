#include "history.hpp"

namespace upkeep {

TEST_CASE("prune keeps only each device's latest code") {
  history past;
  past.edit("a").tune(a100).tune(h100);
  past.edit("b").tune(a100);
  past.edit("c").tune(a100);
  const std::string header = past.header();
  CHECK(past.prune().dropped > 0);
  CHECK(past.codes("measurement", a100) == "c");
  CHECK(past.codes("measurement", h100) == "a");
  CHECK(past.codes("validation", h100) == "a");
  CHECK(past.codes("schema") == "a c");
  CHECK(past.header() == header);
}

TEST_CASE("prune keeps the results that an undone edit has made current again") {
  history past;
  past.edit("a").tune(a100).edit("b").tune(a100).edit("c").tune(a100).edit("a");
  past.prune();
  CHECK(past.codes("decision", a100) == "a c");
}

TEST_CASE("of older code, prune keeps the sizes that a header still uses, in either cache mode") {
  history past;
  past.edit("a").tune(a100, {.cache = "warm"});
  past.edit("b").tune(a100);
  past.edit("c").tune(a100, {.sizes = {100, 10'000}});
  const std::string cold = past.header({.cache = "cold"});
  const std::string warm = past.header({.cache = "warm"});
  past.prune();
  CHECK(past.codes("decision", a100) == "a b c");
  CHECK(past.records().decisions.size() == 3 + 1 + 2);
  CHECK(past.header({.cache = "cold"}) == cold);
  CHECK(past.header({.cache = "warm"}) == warm);
}

TEST_CASE("prune drops what a later run of the same code has replaced") {
  history past;
  past.edit("a").tune(a100, {.inputs = "old"}).tune(a100, {.inputs = "new"}).tune(a100, {.inputs = "new"});
  past.prune();
  CHECK(past.records().decisions.size() == 3);
  CHECK(past.records().measurements.size() == 12);
  for (const measurement& each : past.records().measurements) CHECK(each.where.inputs == "new");
}

TEST_CASE("fingerprints stay with their results, and judgements only under the present code") {
  history past;
  past.edit("a").tune(a100).tune(h100);
  past.edit("b").judge(h100, "a").tune(a100).accept(h100, "a");
  past.edit("c").judge(h100, "a").judge(a100, "b").judge(a100, "a", freshness::stale);
  past.prune();
  const record_set kept = past.records();
  CHECK(past.codes("fingerprint", a100) == "b");
  CHECK(std::ranges::count(kept.fingerprints, true, &fingerprint::accepted) == 1);
  CHECK(kept.fingerprints.size() == 3);
  CHECK(kept.judgements.size() == 2);
  CHECK(std::ranges::count(kept.judgements, "c", &judgement::under) == 2);
}

TEST_CASE("a retired device leaves the header, and its fault still keeps a config from the others") {
  history past;
  history alone;
  past.edit("a").tune(a100).tune(h100);
  alone.edit("a").tune(a100);
  const std::string without_fault = alone.header();
  past.fail(h100, 256);
  alone.fail(h100, 256);
  REQUIRE(alone.header() != without_fault);

  const prune_summary summary = past.prune({.devices = {"h100"}});
  CHECK(past.header() == alone.header());
  CHECK(past.codes("measurement", h100) == "a");
  CHECK(past.codes("validation", h100).empty());
  CHECK(summary.retired_others == 2);  // the fault, and its code's fingerprint
  CHECK(past.prune().dropped == 0);
}

TEST_CASE("a retired device's validation stays if it is what lets a fallback ship") {
  history past;
  past.schema.config_type = "copy_config";
  past.schema.valid_sizes = 1;
  past.schema.fallbacks = {block_of(64)};
  past.edit("a").tune(a100, {.validated = {128, 256}}).tune(h100);
  REQUIRE(past.table().fallbacks.size() == 1);
  past.prune({.devices = {"H100"}});
  CHECK(past.table().devices.size() == 1);
  CHECK(past.table().fallbacks.size() == 1);
}

TEST_CASE("a fault that each edit repeats is kept once, and one that was mended returns with its code") {
  history past;
  past.edit("a").tune(a100).fail(a100, 256).edit("b").tune(a100).fail(a100, 256);
  past.edit("c").tune(a100).clear(a100, 256).edit("d").tune(a100);
  past.prune();
  CHECK(past.faults().size() == 1);
  CHECK(past.faults().front().is_cleared);
  past.edit("b");
  CHECK_FALSE(past.faults().front().is_cleared);
}

TEST_CASE("a fault that a release without validation has cleared does not return when its device is retired") {
  history past;
  past.need = validation_need::unstated;
  past.edit("a").fail(h100, 256).edit("b").tune(h100, {.sizes = {33}}).tune(a100);
  past.prune({.devices = {"H100"}});
  CHECK(fields_text(past.table().devices.at(0).entries.at(0).chosen.config) == "block=256");
}

TEST_CASE("benchmarks outlive their code, their device and their kernel, unless the user says otherwise") {
  history past;
  past.edit("a").tune(a100).bench(a100).bench(h100).edit("b").tune(a100).tune(h100).bench(a100);
  CHECK(past.prune({.devices = {"H100"}}).retired_benchmarks == 1);
  CHECK(past.records().benchmarks.size() == 3);
  CHECK(past.prune({.devices = {"H100"}, .with_benchmarks = true}).dropped == 1);
  CHECK(past.prune({.kernels = {"copy"}}).kept == 2);
  CHECK(past.records().benchmarks.size() == 2);
}

TEST_CASE("a whole name wins over a part of another, and a doubtful name changes nothing") {
  history past;
  const device_info larger = device("A100 80GB", 80);
  past.edit("a").tune(a100).tune(larger).tune(h100);
  const std::string before = past.text();
  CHECK_THROWS_WITH(past.prune({.devices = {"sm_80"}}), mentions("could be any of A100 (sm_80), A100 80GB (sm_80)"));
  CHECK_THROWS_WITH(past.prune({.devices = {"H100", "V100"}}), mentions("no device matches 'V100'; it has A100"));
  CHECK_THROWS_WITH(past.prune({.kernels = {"paste"}}), mentions("no kernel matches 'paste'; it has copy"));
  CHECK_THROWS_WITH(past.prune({.devices = {""}}), mentions("--device needs a name"));
  CHECK(past.prune({.devices = {"H100"}, .dry_run = true}).dropped > 0);
  CHECK(past.text() == before);

  past.prune({.devices = {"a100", "H100 (sm_90)"}});
  REQUIRE(past.table().devices.size() == 1);
  CHECK(past.table().devices[0].device.name == "A100 80GB");
}

TEST_CASE("kept lines keep their bytes and their order, with comments and what this release does not know") {
  history past;
  past.edit("a").tune(a100);
  const std::string old_lines = past.text();
  past.edit("b").tune(a100);
  const std::string new_lines =
      replaced(past.text().substr(old_lines.size()), "\"kernel\"", " \"hue\": 1.50, \"kernel\"");
  const std::string start = "\xef\xbb\xbf# ours\n\n";
  const std::string end =
      "{\"warptune\":1,\"type\":\"forecast\",\"kernel\":\"copy\",\"code\":\"a\"}\n{\"warptune\":1,\"ty";
  const auto saved = [ending = GENERATE("\n", "\r\n", "\r")](const std::string& text) {
    return replaced(text, "\n", ending);
  };
  replace_file(past.file, saved(start + new_lines + old_lines + new_lines + end));
  const captured_errors errors;
  past.prune();
  CHECK(past.text() == saved(start + new_lines + end));
  CHECK_THAT(errors.text(), mentions("'forecast'") && mentions("cut short"));
}

TEST_CASE("prune refuses a file that it cannot read whole, and leaves it alone") {
  history past;
  CHECK_THROWS_WITH(past.prune(), mentions("there is no record file"));
  CHECK_FALSE(fs::exists(past.file));
  past.edit("a").tune(a100).edit("b").tune(a100);
  const auto [start, complaint] =
      GENERATE(table<std::string, std::string>({{"<<<<<<< HEAD\n", ":1: this is a git conflict"},
                                                {"\n{\"warptune\":3}\n", ":2: this record has format"},
                                                {"\xff\xfe", "UTF-16"}}));
  const std::string text = start + past.text();
  replace_file(past.file, text);
  CHECK_THROWS_WITH(past.prune(), mentions(complaint));
  CHECK(past.text() == text);
}

TEST_CASE("after any history, prune changes no header and no open fault, and a second prune drops nothing") {
  const unsigned seed = GENERATE(range(0U, 40U));
  INFO("seed " << seed);
  history past;
  past.happen_at_random(seed);
  const auto headers = [&] {
    return std::vector{past.header(), past.header({.cache = "warm"}), past.header({.cache = "cold"})};
  };
  const std::vector<std::string> before = headers();
  const std::set<std::string> open = past.open_fault_sites();
  past.prune();
  CHECK(headers() == before);
  CHECK(past.open_fault_sites() == open);
  CHECK(past.prune().dropped == 0);

  const auto rows_of_others = [&] {
    kernel_table others = past.table();
    std::erase_if(others.devices, [](const device_table& each) { return each.device.name == h100.name; });
    std::vector<std::string> rows;
    for (const device_table& device : others.devices) {
      for (const table_entry& each : device.entries)
        rows.push_back(fmt::format("{} {} {} {}", device.device.name, fields_text(each.chosen.config),
                                   each.where.code_hash, validation_text(each.validated)));
    }
    return rows;
  };
  const std::vector<std::string> rows = rows_of_others();
  past.prune({.devices = {"H100"}});
  CHECK(rows_of_others() == rows);
  CHECK_THAT(past.header(), !mentions("H100"));
  CHECK(past.open_fault_sites() == open);
  CHECK(past.prune().dropped == 0);
}

}  // namespace upkeep
