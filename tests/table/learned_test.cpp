#include <warptune/detail/rule/tiling.hpp>
#include <warptune/detail/table/header.hpp>
#include <warptune/detail/table/training_data.hpp>

#include "../support/sample_gemm.hpp"

namespace sample_gemm {

void keep_table(record_set& records, const kernel_table& table) {
  decode_into(records, encode(*table.devices[0].learned));
}

TEST_CASE("a learned table beats the nearest tuned size at fresh sizes, and states its quality") {
  const std::vector<size_row> tuned = sizes(100, 1);
  const std::vector<size_row> fresh = sizes(500, 2);
  const kernel_table table = table_from(results(tuned));
  CHECK(table.configs.size() <= 12);
  double nearest = 0;
  for (const size_row& each : fresh) {
    const size_row& near = *std::ranges::min_element(
        tuned, {}, [&](const size_row& one) { return distance_between(log_sizes(one), log_sizes(each)); });
    const record_set there = results({near});
    const fields& config = std::ranges::min_element(there.measurements, {}, [](const measurement& one) {
                             return one.result.time_ms();
                           })->config;
    nearest += std::log(best_ms(each) / time_ms(each, config)) / 500;
  }
  const double share = share_at(table, fresh);
  CHECK(1 - share < 0.6 * (1 - std::exp(nearest)));
  const table_quality quality = table.devices[0].learned->quality;
  CHECK(quality.untuned == Approx(share).margin(0.025));
  CHECK(quality.untuned_p5 < quality.untuned);
  CHECK(quality.tuned > quality.untuned);
}

TEST_CASE("each tuned size gets the best of the table's configs within the tolerance, and never one that fails there") {
  const std::vector<size_row> tuned = sizes(40, 3);
  record_set records = results(tuned);
  std::set<std::pair<size_row, std::string>> fails;
  random_source random(4);
  for (measurement& each : records.measurements) {
    if (random.below(6) != 0) continue;
    each.result = failed(status::launch_error, "");
    fails.emplace(ordered_sizes(schema(), each.where.problem), fields_key(each.config));
  }
  const kernel_table table = table_from(records);
  CHECK(!table.devices[0].learned->exceptions.empty());
  for (const size_row& each : tuned) {
    CHECK(!fails.contains({each, fields_key(config_at(table, each))}));
    for (const table_config& other : table.configs) {
      if (!fails.contains({each, fields_key(other.values)}))
        CHECK(time_ms(each, config_at(table, each)) <= 1.02 * time_ms(each, other.values));
    }
  }
}

TEST_CASE("The most configs count the default config, and the table says what more would gain") {
  const record_set records = results(sizes(30, 5));
  const kernel_table three = table_from(records, 3);
  const kernel_table six = table_from(records, 6);
  CHECK(three.configs.size() == 3);
  CHECK(six.configs.size() == 6);
  CHECK(three.devices[0].learned->quality.tuned_with_twice ==
        Approx(six.devices[0].learned->quality.tuned).margin(0.01));
  CHECK(gain_of_more_configs(three.devices[0].learned->quality) > 0.05);
  CHECK(table_from(results(sizes(8, 5)), 2).configs.size() == 2);
}

TEST_CASE("a table of twelve sizes lists them, and has no rule") {
  const kernel_table table = table_from(results(sizes(12, 1)));
  CHECK(table.devices[0].entries.size() == 12);
  CHECK_THAT(header_text({table}, "t"), !mentions("rule_"));
}

TEST_CASE("confirmed winners all stay, unless --max-configs says otherwise") {
  const std::vector<size_row> tuned = sizes(20, 6);
  record_set records = results(tuned);
  for (std::size_t s = 0; s < tuned.size(); ++s) {
    const measurement& odd = records.measurements[25 * s + s];
    records.decisions.push_back({odd.where, false, {{odd.config, 0.9 * best_ms(tuned[s]), {}, 0, {}}}, {}});
  }
  const kernel_table table = table_from(records);
  REQUIRE(table.devices[0].learned);
  for (std::size_t s = 0; s < tuned.size(); ++s)
    CHECK(config_at(table, tuned[s]) == records.decisions[s].contenders[0].config);
  CHECK(table_from(records, 12).configs.size() <= 12);
  records.measurements.clear();
  CHECK(!table_from(records).devices[0].learned);
  CHECK(table_from(records, 5).devices[0].learned->quality.untuned == 0);
}

TEST_CASE("calls weigh a size by its time, and a weight as it is") {
  const std::vector<size_row> tuned = sizes(30, 7);
  const size_row quick = *std::ranges::min_element(tuned, {}, best_ms);
  const size_row slow = *std::ranges::max_element(tuned, {}, best_ms);
  for (const bool calls : {false, true}) {
    kernel_schema weighed = schema();
    weighed.problems = {{{{"m", quick[0]}, {"n", quick[1]}}, 20, 0, 0, "", calls},
                        {{{"m", slow[0]}, {"n", slow[1]}}, 1, 0, 0, "", calls}};
    const kernel_table table = table_from(results(tuned), 2, decode_schema(encode(weighed)));
    CHECK((share_at(table, {quick}) > 0.9) == !calls);
    CHECK((share_at(table, {slow}) > 0.9) == calls);
  }
}

TEST_CASE("a table on record outlasts new noise, but not a real gain, a fault or new sizes") {
  const std::vector<size_row> tuned = sizes(30, 8);
  const kernel_table first = table_from(results(tuned, 0.02, 1));
  const std::string header = header_text({first}, "t");
  record_set records = results(tuned, 0.02, 2);
  CHECK(header_text({table_from(records)}, "t") != header);
  keep_table(records, first);
  CHECK(header_text({table_from(records)}, "t") == header);

  record_set faster = records;
  const fields odd = {{"rows", 16}, {"columns", 256}};
  for (measurement& each : faster.measurements) {
    if (each.config == odd) each.result.measured_ms = 0.9 * best_ms(ordered_sizes(schema(), each.where.problem));
  }
  CHECK(config_at(table_from(faster), tuned[0]) == odd);

  record_set faulty = records;
  const fields used = first.configs.back().values;
  std::ranges::find(faulty.measurements, used, &measurement::config)->result = failed(status::wrong_result, "");
  CHECK(std::ranges::count(table_from(faulty).configs, used, &table_config::values) == 0);

  record_set more = results(sizes(1, 9));
  move_records(more, records);
  CHECK(table_from(records).devices[0].learned->tuned_count == 31);
}

TEST_CASE("a stale table stays whole and says so, until the new code has a table of its own") {
  record_set records = results(sizes(20, 1));
  kernel_schema changed = schema();
  changed.code_hash = "later";
  const kernel_table stale = table_from(records, 0, changed);
  CHECK(stale.stale_entries == 20);
  CHECK_THAT(header_text({stale}, "t"), mentions("(perhaps stale)"));
  for (measurement& each : results(sizes(14, 2)).measurements)
    records.measurements.emplace_back(each).where.code_hash = "later";
  const kernel_table renewed = table_from(records, 0, changed);
  CHECK(renewed.stale_entries == 0);
  CHECK(renewed.devices[0].learned->tuned_count == 14);
}

TEST_CASE("a config that was wrong stays out of a stale or imported table, until a validation clears its fault") {
  record_set records = results(sizes(20, 1));
  const fields used = table_from(records).configs.back().values;
  const auto holds_it = [&](const char* code) {
    kernel_schema described = schema();
    described.code_hash = code;
    return std::ranges::count(table_from(records, 0, described).configs, used, &table_config::values) > 0;
  };
  measurement mended = *std::ranges::find(records.measurements, used, &measurement::config);
  std::ranges::find(records.measurements, used, &measurement::config)->result = failed(status::wrong_result, "");
  const std::string id = fault_id(mended.where, used);
  CHECK(!holds_it("later"));
  mended.where.code_hash = "later";
  mended.where.how.validation = validation_need::sharded;
  records.measurements.push_back(mended);
  CHECK(!holds_it("later"));
  records.validations.push_back({.where = mended.where, .config = used, .clears = {id}});
  CHECK(holds_it("later"));
  CHECK(!holds_it("now"));
  records.measurements.pop_back();
  records.validations.clear();
  for (measurement& each : records.measurements) {
    each.where.code_hash.clear();
    each.where.source = origin::imported;
  }
  CHECK(!holds_it(""));
}

TEST_CASE("a table keeps to the occupancy floor of the run that made it") {
  record_set records = results(sizes(30, 1));
  const auto is_large = [](const fields& config) { return std::get<std::int64_t>(config[0].value) >= 64; };
  for (measurement& each : records.measurements) each.result.uses.occupancy_percent = is_large(each.config) ? 25 : 50;
  measurement& only_default = records.measurements.emplace_back(records.measurements[12]);
  only_default.where.problem = {{"m", 5}, {"n", 5}};
  const auto large_members = [&](const kernel_table& table) {
    return std::ranges::count_if(table.devices[0].learned->members,
                                 [&](const table_member& each) { return is_large(each.at_typical.config); });
  };
  CHECK(large_members(table_from(records)) > 0);
  emit_options options;
  options.table.tuning = {true, 50};
  keep_table(records, table_for(records, {schema(), {}}, options));
  CHECK(large_members(table_from(records)) == 0);
  CHECK(large_members(table_from(records, 4)) == 0);
}

TEST_CASE("a size at which only the default config was timed follows the rule") {
  const std::vector<size_row> tuned = sizes(30, 1);
  record_set records = results(tuned);
  records.measurements.push_back(results({{8, 64}}).measurements[12]);
  REQUIRE(records.measurements.back().config == schema().default_config);
  CHECK(config_at(table_from(records), {8, 64}) != schema().default_config);
}

TEST_CASE("sizes whose searches share no config stay a list, and a declared size that is missing is named") {
  const std::vector<size_row> tuned = sizes(20, 1);
  record_set records;
  for (std::size_t s = 0; s < tuned.size(); ++s) records.measurements.push_back(results({tuned[s]}).measurements[s]);
  kernel_schema described = schema();
  described.problems = {{{{"m", 3}, {"n", 3}}}};
  const kernel_table sparse = table_from(records, 0, described);
  CHECK(sparse.devices[0].entries.size() == 20);
  CHECK(sparse.gaps.size() == 1);
  CHECK(table_from(results(tuned), 0, described).gaps.size() == 1);
}

TEST_CASE("winners without times stay a list, and no quality is stated for a table of them") {
  record_set records;
  for (const size_row& each : sizes(20, 1)) {
    const measurement one = results({each}).measurements[each[0] < 50 ? 0 : each[0] < 500 ? 6 : 24];
    records.decisions.push_back({one.where, false, {{one.config, 0, {}, 0, {}}}, {}});
  }
  CHECK(!table_from(records).devices[0].learned);
  const kernel_table table = table_from(records, 3);
  CHECK(quality_json(*table.devices[0].learned)["tuned_fraction"].is_null());
  CHECK_THAT(header_text({table}, "t"), mentions("quality is not known") && !mentions("1 ms"));
}

TEST_CASE("the tiles of a grid are found from the recorded grids, or else from the times") {
  const bool grids = GENERATE(false, true);
  record_set records = results(sizes(60, 1));
  for (measurement& each : records.measurements) {
    const size_row tile = {std::get<std::int64_t>(each.config[0].value), std::get<std::int64_t>(each.config[1].value)};
    // The recorded grid has its tiles the other way round, which no time suggests.
    if (grids) each.result.uses.grid = blocks(ordered_sizes(schema(), each.where.problem), tile[1], tile[0]);
  }
  const kernel_schema described = schema();
  current_configs configs(described, resolver_of(described), {});
  const tiling found = tiling_search(training_data(current_winners(records, described, configs,
                                                                   {records, described, resolver_of(described)}, {})[0],
                                                   described, configs, 0)
                                         .given)
                           .run();
  CHECK((found[0].in_grid && found[1].in_grid));
  CHECK(found[0].parameters == std::vector<std::size_t>{grids ? 1U : 0U});
  CHECK(found[1].parameters == std::vector<std::size_t>{grids ? 0U : 1U});
}

TEST_CASE("a table's record reads back whole, and a damaged one is refused") {
  const json stored = encode(*table_from(results(sizes(16, 1))).devices[0].learned);
  CHECK(encode(decode_table(stored)) == stored);
  const auto with = [&](const char* key, const char* value) {
    json changed = stored;
    changed[key] = json::parse(value);
    return decode_table(changed);
  };
  CHECK_THROWS_WITH(with("rule", "[99]"), mentions("no config 99"));
  CHECK_THROWS_WITH(with("rule", "[-1]"), mentions("no config -1"));
  CHECK_THROWS_WITH(with("rule", R"([{"left":[[0,1]],"limit":4},0])"), mentions("cut short"));
  CHECK_THROWS_WITH(with("rule", R"([{"left":[[2,1]],"limit":4},0,0])"), mentions("no size 2"));
  CHECK_THROWS_WITH(with("rule", R"([{"left":[[0,0]],"limit":4},0,0])"), mentions("tile"));
  CHECK_THROWS_WITH(with("exceptions", "[[[1],0]]"), mentions("one value for each size"));
  CHECK_THROWS_WITH(with("tuned", "[[[1,2],0,\"x\"]]"), mentions("damaged"));
}

TEST_CASE("shares are a weighted geometric mean and the usual percentile, and count from 0.1") {
  std::vector<std::pair<double, double>> losses(11, {0, 1});
  losses[3].first = infinity;
  CHECK(shares_of(losses).first == Approx(std::pow(0.1, 1.0 / 11)));
  CHECK(shares_of(losses).second == Approx(0.55));
  CHECK(shares_of({{std::log(2), 3}, {0, 1}}).first == Approx(std::pow(0.5, 0.75)));
}

}  // namespace sample_gemm
