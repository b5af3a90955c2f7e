#include "../support/sample_heuristic.hpp"
#include "sample_diffs.hpp"

namespace heuristic_diffs {

diff_side header_of(const record_set& records) { return side_of(emitted_text(side_of(records))); }

/// Each as "sizes: before to after (reason)".
std::vector<std::string> changes_in(const diff_side& before, const diff_side& after, const diff_filter& filter = {}) {
  std::vector<std::string> all;
  for (const config_change& each : diff_of(before, after, filter).changes) {
    all.push_back(fmt::format("{}: {} to {} ({})", sizes_writer(each).text(SIZE_MAX),
                              each.before ? served_text(*each.before) : "none",
                              each.after ? served_text(*each.after) : "none", each.reason.code));
  }
  return all;
}

TEST_CASE("a new departure shows with its box, its condition and its gain, from records and from headers") {
  const record_set departing = records_with_heuristic();
  record_set staying = departing;
  staying.decisions[1] = decision_beside(sample_context(10'000), {{256, 8}});
  for (const bool of_headers : {false, true}) {
    const diff_side before = of_headers ? header_of(staying) : side_of(staying);
    const diff_side after = of_headers ? header_of(departing) : side_of(departing);
    CHECK(changes_in(before, after) ==
          std::vector<std::string>{
              "n=5001..20000: the heuristic my::choose to block=512 where the heuristic gives block=256 (departs)"});
    const json change = diff_json(diff_of(before, after))["changes"][0];
    CHECK(change["before"].is_null());
    CHECK(change["before_heuristic"] == "my::choose");
    CHECK(change["after_if_heuristic_gives"]["block"] == 256);
    CHECK(change["gain"]["speedup"] == 2);
    CHECK(change["gain"]["basis"] == (of_headers ? "row_speedup" : "confirming_run"));
    CHECK_THAT(changes_in(after, before).at(0), mentions("(heuristic_stays)"));
  }
}

TEST_CASE("adding, removing or renaming a heuristic changes untuned devices too") {
  const record_set with = records_with_heuristic();
  record_set without = with;
  without.schemas[0].heuristic.reset();
  record_set renamed = with;
  renamed.schemas[0].heuristic->function = "my::pick";
  const auto on_hopper = [](const record_set& before, const record_set& after) {
    return joined(changes_in(header_of(before), side_of(after), {.device = "sm_90"}), "\n");
  };
  CHECK(on_hopper(without, with) == "all sizes: block=128 to the heuristic my::choose (heuristic_added)");
  CHECK(on_hopper(with, without) == "all sizes: the heuristic my::choose to block=128 (heuristic_removed)");
  CHECK(on_hopper(with, renamed) ==
        "all sizes: the heuristic my::choose to the heuristic my::pick (heuristic_changed)");
}

TEST_CASE("an edit of the heuristic shows as far as it is on record, and the diff says so") {
  const record_set before = records_with_heuristic();
  record_set after = before;
  after.schemas[0].heuristic->configs[0].values = block_of(128);
  CHECK(changes_in(side_of(before), side_of(after)) ==
        std::vector<std::string>{"n=100: block=64 to block=128 (heuristic_changed)",
                                 "where the heuristic gives this config: block=64 to none (heuristic_changed)",
                                 "where the heuristic gives this config: none to block=128 (heuristic_changed)"});
  CHECK_THAT(text_of(diff_of(side_of(before), header_of(before))),
             mentions("No change was found") && mentions("the heuristic needs the source"));
}

TEST_CASE("a fault in one of the heuristic's configs shows, since the table then serves in its place") {
  record_set after = records_with_heuristic();
  after.measurements.push_back({sample_context(7, 90, "H100"), block_of(64), failed(status::wrong_result, ""), {}});
  CHECK_THAT(joined(changes_in(side_of(records_with_heuristic()), side_of(after)), "\n"),
             mentions("where the heuristic gives this config: block=64 to none (fault)"));
}

}  // namespace heuristic_diffs
