#include <warptune/detail/engine/table_replay.hpp>

#include "../support/sample_gemm.hpp"

namespace family_tables {

/// As `sample_gemm`, for one member. A `transposed` one has its tiles the other way round, and an extra cost for long
/// ones.
record_set results_of(std::int64_t key, bool transposed, std::size_t sizes) {
  const auto seed = static_cast<std::uint64_t>(key);
  record_set records = sample_gemm::results(sample_gemm::sizes(sizes, seed), 0.01, seed);
  for (measurement& each : records.measurements) {
    each.where.kernel = kernel_id("gemm", {{"key", key}});
    if (!transposed) continue;
    std::swap(each.config[0].value, each.config[1].value);
    *each.result.measured_ms *= std::get<std::int64_t>(each.config[0].value) > 32 ? 1.5 : 1;
  }
  return records;
}

record_set joined_records(std::vector<record_set> parts) {
  record_set all;
  for (record_set& each : parts) std::ranges::move(each.measurements, std::back_inserter(all.measurements));
  return all;
}

/// Of the member with the key 1, at other sizes.
double share_with(const record_set& records) {
  kernel_schema schema = sample_gemm::schema();
  schema.kernel = kernel_id("gemm", {{"key", std::int64_t{1}}});
  return sample_gemm::share_at(sample_gemm::table_from(records, 0, schema), sample_gemm::sizes(300, 99));
}

TEST_CASE("siblings do not spoil the table of a member that is well timed, however unlike they are") {
  const auto with_siblings = [](bool transposed) {
    return share_with(
        joined_records({results_of(1, false, 14), results_of(2, transposed, 40), results_of(3, transposed, 40)}));
  };
  const double alone = share_with(results_of(1, false, 14));
  CHECK(with_siblings(false) > alone - 0.01);
  CHECK(with_siblings(true) > alone - 0.01);
}

table_score replayed(const record_set& records, std::uint64_t measurements, const replayed_heuristic& heuristic = {}) {
  table_replay_options options;
  options.request.strategy = "auto";
  options.budget = {.measurements = measurements};
  options.heuristic = heuristic;
  return table_replay(latest_runs(records, {}), options).run(1);
}

TEST_CASE("one search of members that are alike keeps to its budget, and beats a search of each") {
  const std::vector<record_set> members = {results_of(1, false, 40), results_of(2, false, 40),
                                           results_of(3, false, 40)};
  const table_score together = replayed(joined_records(members), 181);
  CHECK(together.measurements == 181);
  double alone = 1;
  for (const record_set& each : members) alone *= std::cbrt(replayed(each, 60).untuned_fraction);
  CHECK(together.untuned_fraction > alone + 0.02);
}

TEST_CASE("a thin search loses nothing to a good heuristic, and is not held back by a poor one") {
  const record_set records = sample_gemm::results(sample_gemm::sizes(60, 1), 0.02);
  const kernel_table good = sample_gemm::table_from(records);
  const table_score beside_good = replayed(records, 80, [&](const context&) {
    return [&](const size_row& sizes) { return sample_gemm::config_at(good, sizes); };
  });
  const double alone = replayed(records, 80).untuned_fraction;
  CHECK(alone < 0.97 * beside_good.heuristic_fraction);
  CHECK(beside_good.untuned_fraction >= 0.995 * beside_good.heuristic_fraction);

  const table_score beside_poor = replayed(records, 200, [](const context&) {
    return [](const size_row&) { return fields{{"rows", 256}, {"columns", 16}}; };
  });
  CHECK(beside_poor.heuristic_fraction < 0.7);
  CHECK(beside_poor.untuned_fraction > replayed(records, 200).untuned_fraction - 0.02);
}

}  // namespace family_tables
