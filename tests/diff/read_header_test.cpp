#include "sample_diffs.hpp"

namespace {

/// A kernel whose names and values a header has to spell in its own way.
record_set awkward_records(bool has_own_struct) {
  kernel_schema schema = sample_schema();
  schema.kernel = "soft max";
  schema.config_type = has_own_struct ? "my::config" : "";
  schema.sizes = {"row length"};
  schema.problems.clear();
  schema.parameters = {{"BLOCK", "new", "", {std::int64_t{-64}, std::int64_t{128}}},
                       {"load", "load", "my::load", {std::string("direct"), std::int64_t{7}}},
                       {"ratio", "ratio", "", {1.5e-7, 0.5}},
                       {"fast", "fast", "", {false, true}},
                       {"label", "label", "", {std::string("a \"b\", // }"), true}}};
  fields other;
  schema.default_config.clear();
  for (const parameter& each : schema.parameters) {
    schema.default_config.push_back({each.name, each.values[0]});
    other.push_back({each.name, each.values[1]});
  }
  decision won = sample_decision(sample_context(0, 0, "A \"CPU\" (stale) // \xff"), {{0, 5}});
  won.where.kernel = schema.kernel;
  won.where.problem = {{"row length", std::int64_t{8}}};
  won.contenders[0].config = other;
  return {.schemas = {schema}, .measurements = {}, .decisions = {won}};
}

}  // namespace

TEST_CASE("a header's spelling of names and values is no change") {
  const diff_side recorded = side_of(awkward_records(GENERATE(false, true)));
  const diff_side header = side_of(emitted_text(recorded));
  CHECK(diff_of(recorded, header).empty());
  CHECK(diff_of(header, recorded).empty());
  CHECK(header[0].table.devices[0].kind.maker == vendor::cpu);
}

TEST_CASE("a header that calls the shape function does not differ from its records") {
  record_set records{.schemas = {sample_schema()},
                     .measurements = {},
                     .decisions = {sample_decision(sample_context(100), {{256, 5}})}};
  std::tie(records.schemas[0].config_type, records.schemas[0].shape) = std::pair("my::config", "my::shape_of");
  const launch_region region{
      .own_device = true, .boxes = {{{1}, {128}}, {{512}, {1024}}}, .limits = launch_limits{1024, 49152, 1}};
  records.bounds.push_back({sample_context(0), block_of(256), {"n"}, {region}});
  const diff_side header = side_of(emitted_text(side_of(records)));
  CHECK(diff_of(side_of(records), header).empty());
  records.bounds[0].regions[0].boxes[1].most = {2048};
  CHECK_THAT(text_of(diff_of(header, side_of(records))), mentions("n=1025..2048"));
}

TEST_CASE("a header that is cut short or has lost a piece is refused with its line, or reads as a table") {
  const std::string whole = emitted_text(drawn_versions(4).after);
  CHECK_THROWS_WITH(side_of(std::string_view(whole).substr(0, whole.rfind("dispatch("))),
                    mentions("t.hpp:") && mentions("cut short"));
  CHECK_THROWS_WITH(side_of(replaced(whole, "\n#pragma once", "\n<<<<<<< HEAD")),
                    mentions("t.hpp:4: this is a git conflict"));
  random_source random(1);
  const std::size_t first_row = whole.find(" against ");
  int refused = 0;
  for (int trial = 0; trial < 60; ++trial) {
    const std::string damaged = std::string(whole).erase(first_row + random.below(1'000), 1 + random.below(20));
    try {
      diff_of({}, side_of(damaged));
    } catch (const warptune::error& failure) {
      CHECK(std::string_view(failure.what()).starts_with("t.hpp"));
      ++refused;
    }
  }
  CHECK(refused > 5);
}
