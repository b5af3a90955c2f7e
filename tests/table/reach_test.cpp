#include <warptune/detail/table/lookup.hpp>

#include "../support/sample_records.hpp"

namespace {

context validated_context(std::int64_t n) {
  context where = sample_context(n);
  where.how.validation = validation_need::required;
  return where;
}

/// 512 wins at 10,000 on an A100, before 256, 64 and the default config. All have passed there.
record_set finalists_on_a100() {
  record_set records{{}, {}, {sample_decision(validated_context(10'000), {{512, 4}, {256, 5}, {64, 6}, {128, 10}})}};
  for (const std::int64_t block : {512, 256, 64})
    records.validations.push_back(
        {.where = validated_context(0), .config = block_of(block), .sizes = {"n"}, .passed = {{10'000}}});
  return records;
}

launch_bounds bounds_up_to(std::int64_t block, std::int64_t on_80, std::int64_t on_86) {
  return {validated_context(0),
          block_of(block),
          {"n"},
          {{.own_device = true, .archs = {80, 87}, .boxes = {{{0}, {on_80}}}},
           {.archs = {86, 88, 89}, .boxes = {{{0}, {on_86}}}}}};
}

std::int64_t block_served(const record_set& records, int arch, std::int64_t n, const table_options& options = {}) {
  const kernel_table table = table_for(records, {sample_schema(), {}}, {"", "", {}, false, options});
  const looked_up found = look_up(table, {arch == 80 ? "A100" : "", arch, "", ""}, {n});
  return std::get<std::int64_t>(table.configs[found.config].values[0].value);
}

}  // namespace

TEST_CASE("where a winner does not fit, the best finalist that does serves") {
  record_set records = finalists_on_a100();
  records.bounds = {bounds_up_to(512, 15'000, 9000), bounds_up_to(256, 30'000, 9500), bounds_up_to(64, 60'000, 50'000)};
  CHECK(block_served(records, 80, 15'000) == 512);
  CHECK(block_served(records, 80, 15'001) == 256);
  CHECK(block_served(records, 80, 60'000) == 64);
  CHECK(block_served(records, 80, 60'001) == 128);
  CHECK(block_served(records, 86, 9000) == 512);
  CHECK(block_served(records, 86, 10'000) == 64);
  CHECK(block_served(records, 81, 1) == 128);
  CHECK(block_served(records, 80, 15'001, {.cache = "", .most_configs = 2}) == 128);

  records.validations.erase(records.validations.begin() + 1);
  CHECK(block_served(records, 80, 15'001) == 64);
}

TEST_CASE("a winner that fits all around it gets no reserve") {
  record_set records = finalists_on_a100();
  records.bounds = {bounds_up_to(512, 90'000, 40'000), bounds_up_to(256, 900'000, 900'000)};
  CHECK(table_for(records, {sample_schema(), {}}, {}).configs.size() == 2);
}

TEST_CASE("a config with unknown needs serves up to its launches, and no GPU with less shared memory") {
  record_set records = finalists_on_a100();
  records.validations[0].passed.push_back({25'000});
  SECTION("without bounds") {}
  SECTION("with bounds that a validation has refuted") {
    records.bounds = {bounds_up_to(512, 90'000, 90'000)};
    records.validations[0].bounds = {{"too much", {{30'000}}}};
  }
  CHECK(block_served(records, 80, 25'000) == 512);
  CHECK(block_served(records, 80, 25'001) == 128);
  CHECK(block_served(records, 87, 3) == 512);
  CHECK(block_served(records, 86, 3) == 128);
}

TEST_CASE("released and imported results serve every size, but no GPU with less shared memory") {
  record_set records{{}, {}, {sample_decision(sample_context(10'000), {{512, 4}})}};
  records.decisions[0].where.source = GENERATE(origin::measured, origin::imported);
  CHECK(block_served(records, 80, INT64_MAX) == 512);
  CHECK(block_served(records, 87, INT64_MAX) == 512);
  CHECK(block_served(records, 86, 1) == 128);
  records.decisions[0].where.device = {"A10", 86, "", ""};
  CHECK(block_served(records, 80, INT64_MAX) == 512);
}

TEST_CASE("damaged bounds are refused with the field's name") {
  json record = encode(bounds_up_to(512, 15'000, size_box::unbounded));
  CHECK(encode(decode_bounds(record)) == record);
  record["regions"][0]["boxes"][0]["least"] = {20'000};
  CHECK_THROWS_WITH(decode_bounds(record), mentions("\"least\" <= \"most\""));
  record["regions"][0]["boxes"][0]["most"] = {1, 2};
  CHECK_THROWS_WITH(decode_bounds(record), mentions("one value for each size"));
}

TEST_CASE("a grid has to be whole clusters even with a limit, which a large GPU does not reach") {
  const launch_limits limits{1024, 0, 8};
  CHECK_FALSE(is_within(warptune::shape{33, 32}.in_clusters_of(2).at_most_per_sm(2), limits));
  CHECK(is_within(warptune::shape{34, 32}.in_clusters_of(2).at_most_per_sm(2), limits));
  CHECK(is_within(warptune::shape{warptune::largest_grid, 32}.in_clusters_of(2).at_most_per_sm(2), limits));
}
