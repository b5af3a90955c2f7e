#include "sample_diffs.hpp"

namespace {

/// An A100 on which block=256 has won at n=100.
record_set first_round() {
  return {.schemas = {sample_schema()},
          .measurements = {},
          .decisions = {sample_decision(sample_context(100), {{256, 5}, {128, 10}})}};
}

context later_context(std::int64_t n, int arch = 80, const std::string& name = "A100") {
  context where = sample_context(n, arch, name);
  where.at = "2026-02-01T00:00:00.000000Z";
  return where;
}

config_change only_change(const diff_side& before, const diff_side& after) {
  const table_diff diff = diff_of(before, after, {.device = "A100"});
  INFO(text_of(diff));
  REQUIRE(diff.changes.size() == 1);
  return diff.changes.front();
}

config_change change_to(const record_set& after) { return only_change(side_of(first_round()), side_of(after)); }

diff_side as_header(const record_set& records) { return side_of(emitted_text(side_of(records))); }

}  // namespace

TEST_CASE("a diff gives a confirmed winner's gain from the run that timed both configs") {
  record_set records = first_round();
  records.decisions.push_back(sample_decision(later_context(100), {{512, 4}, {256, 6}, {128, 10}}));
  const config_change change = change_to(records);
  CHECK(change.reason.code == "faster");
  CHECK(gain_text(change) == "1.50x faster at n=100: 6.00 ms to 4.00 ms (timed in one confirming run)");
}

TEST_CASE("a diff never gives the times of different code as a measured gain") {
  record_set records = first_round();
  records.schemas[0].code_hash = "edited";
  records.decisions.push_back(sample_decision(later_context(100), {{512, 2}}));
  records.decisions.back().where.code_hash = "edited";
  records.decisions.back().baselines[0].time_ms = 2.5;

  config_change change = change_to(records);
  CHECK(change.reason.code == "retuned");
  CHECK_FALSE(change.gain->is_measured());
  CHECK_THAT(gain_text(change), mentions("perhaps 1.60x slower") && mentions("estimated"));

  records.decisions.back().baselines.clear();
  change = change_to(records);
  CHECK_FALSE(change.gain->is_measured());
  CHECK_THAT(gain_text(change), mentions("not a gain of the config"));

  for (const auto& [block, time] : {std::pair(256, 2.2), {512, 2.0}})
    records.measurements.push_back(sample_measurement(records.decisions.back().where, block, time));
  CHECK(gain_text(change_to(records)) == "1.10x faster at n=100: 2.20 ms to 2.00 ms (timed in one search)");
}

TEST_CASE("a fault on one device is the reason on another, with the loss, and the way back has its reason too") {
  record_set records = first_round();
  records.measurements.push_back(
      {later_context(7, 90, "H100"), block_of(256), failed(status::wrong_result, "value 3"), {}});
  const config_change change = change_to(records);
  CHECK(change.after->values == block_of(128));
  CHECK(change.reason.text == "the old config was found at fault on H100 (sm_90), wrong_result at n=7: value 3");
  CHECK(change.gain->speedup() == Approx(0.5));
  CHECK(only_change(side_of(records), side_of(first_round())).reason.code == "fault_cleared");

  const config_change of_headers = only_change(as_header(first_round()), as_header(records));
  CHECK(of_headers.reason.text == "the old config is no longer in the header; the records say why");
  CHECK(gain_text(of_headers) ==
        "2.00x slower at n=100: 5.00 ms to 10.0 ms (timed against the default config, with earlier code)");
}

TEST_CASE("a diff tells why a config went") {
  record_set records = first_round();
  std::string wanted;
  SECTION("it failed validation") {
    records.validations.push_back(
        {.where = later_context(33), .config = block_of(256), .result = failed(status::crash, "")});
    wanted = "failed_validation";
  }
  SECTION("it awaits validation") {
    records.decisions[0].where.how.validation = validation_need::required;
    wanted = "awaits_validation";
    CHECK(only_change(side_of(records), side_of(first_round())).reason.code == "validated");
  }
  SECTION("it left the space") {
    records.schemas[0].excluded = {block_of(256)};
    wanted = "left_space";
  }
  SECTION("it no longer compiles") {
    records.decisions.push_back(sample_decision(later_context(100), {{512, 8}}));
    records.measurements.push_back({later_context(100), block_of(256), failed(status::compile_error, "no"), {}});
    wanted = "failed";
  }
  SECTION("the kernel has another parameter") {
    records.schemas[0].parameters.push_back({"items", "items", "", {std::int64_t{1}}});
    records.schemas[0].default_config.push_back({"items", std::int64_t{1}});
    wanted = "parameters_changed";
  }
  SECTION("its device was retired") {
    records.decisions.clear();
    wanted = "retired_device";
    CHECK(only_change(side_of(records), side_of(first_round())).reason.code == "new_device");
  }
  SECTION("its kernel was retired") {
    records = {};
    wanted = "retired_kernel";
    CHECK(only_change({}, side_of(first_round())).reason.code == "new_kernel");
  }
  SECTION("a nearer size was tuned") {
    records.decisions.push_back(sample_decision(later_context(10'000), {{512, 8}}));
    wanted = "new_size";
    CHECK(only_change(side_of(records), side_of(first_round())).reason.code == "retired_size");
  }
  SECTION("it cannot launch") {
    const launch_region region{.own_device = true, .boxes = {{{0}, {3072}}}};
    records.bounds.push_back({later_context(0), block_of(256), {"n"}, {region}});
    wanted = "cannot_launch";
    CHECK(sizes_writer(change_to(records)).text(1) == "n>=3073");
    CHECK_FALSE(change_to(records).gain);
    CHECK(only_change(side_of(records), side_of(first_round())).reason.code == "can_launch");
  }
  CHECK(change_to(records).reason.code == wanted);
}

TEST_CASE("a size that takes another size's config is consolidated, at its small loss") {
  record_set before = first_round();
  before.decisions = {sample_decision(sample_context(100), {{256, 5}, {512, 5.05}}),
                      sample_decision(sample_context(10'000), {{512, 5}})};
  emit_options strict;
  strict.table.tolerance = 0;
  const config_change change = only_change(versions_of(before, strict), side_of(before));
  CHECK(change.reason.code == "consolidated");
  CHECK(change.gain->speedup() == Approx(5 / 5.05));
}

TEST_CASE("headers show a pin, another default config and another fallback") {
  emit_options pinned;
  pinned.pins = {"block=64"};
  const diff_side pinned_header = side_of(emitted_text(versions_of(first_round(), pinned)));
  CHECK(only_change(as_header(first_round()), pinned_header).reason.code == "pinned");
  CHECK(only_change(pinned_header, as_header(first_round())).reason.code == "unpinned");

  record_set records = first_round();
  kernel_schema& schema = records.schemas[0];
  schema.default_config = block_of(64);
  std::tie(schema.config_type, schema.valid_sizes) = std::pair("my::config", 1);
  schema.fallbacks = {block_of(512)};
  CHECK_THAT(text_of(diff_of(as_header(first_round()), as_header(records))),
             mentions("copy on any other device\n  all sizes\n    before  block=128\n    after   block=64\n") &&
                 mentions("the default config changed") && mentions("the fallback is new") &&
                 mentions("valid() needs the source"));
}

TEST_CASE("an untuned architecture is listed when no tuned one of its family changes") {
  record_set records = first_round();
  const launch_region region{.own_device = true, .archs = {80, 86, 87}, .boxes = {size_box::everything(1)}};
  records.bounds.push_back({later_context(0), block_of(256), {"n"}, {region}});
  const table_diff diff = diff_of(side_of(first_round()), side_of(records));
  REQUIRE(diff.changes.size() == 1);
  CHECK(device_text(diff.changes[0].device) == "sm_86");
  CHECK(diff.changes[0].reason.code == "can_launch");
}

TEST_CASE("rows that keep their config and change in freshness are listed apart, from headers too") {
  const auto marked = [](freshness state) {
    diff_side side = side_of(first_round());
    table_entry& entry = side[0].table.devices[0].entries[0];
    entry.state = state;
    if (state != freshness::current) entry.marks.emplace_back(name_of(state));
    return side;
  };
  const auto code_of = [](const diff_side& before, const diff_side& after) {
    const table_diff diff = diff_of(before, after);
    REQUIRE(diff.changes.empty());
    REQUIRE(diff.freshness.size() == 1);
    CHECK(text_of(diff_of(side_of(emitted_text(before)), side_of(emitted_text(after)))) == text_of(diff));
    return diff.freshness[0].code;
  };
  CHECK(code_of(marked(freshness::current), marked(freshness::stale)) == "stale");
  CHECK(code_of(marked(freshness::stale), marked(freshness::accepted)) == "accepted");
  CHECK(code_of(marked(freshness::stale), marked(freshness::current)) == "current_again");
  record_set again = first_round();
  again.decisions.push_back(sample_decision(later_context(100), {{256, 5.5}}));
  CHECK(code_of(marked(freshness::accepted), side_of(again)) == "measured_again");
}

TEST_CASE("a long diff is cut short, and names the worst loss that it leaves out") {
  table_diff diff;
  for (int device = 0; device < 100; ++device) {
    for (int place = 0; place < 14; ++place) {
      const gain_at_sizes timed{.basis = gain_basis::measurements, .before_ms = 1, .speedup = place == 12 ? 0.5 : 2};
      diff.changes.push_back({.kernel = "copy",
                              .device = {fmt::format("card {}", device), 80, "", ""},
                              .before = given_config{block_of(64)},
                              .after = given_config{block_of(place)},
                              .ranges = {range_of_sizes{}},
                              .tuned = {size_row{}},
                              .gain = config_gain{{timed}}});
    }
  }
  const std::string markdown = text_of(diff, table_format::markdown);
  CHECK(markdown.size() < 65'536);
  CHECK_THAT(markdown,
             mentions("and 4 more changes at 4 tuned sizes, at worst 2.00x slower") && mentions("did not fit"));
  CHECK_THAT(diff_writer(diff, table_format::markdown, true).text(), !mentions("--all") && mentions("card 99"));
}
