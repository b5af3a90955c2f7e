#include <warptune/detail/table/shipped.hpp>

#include "../support/sample_records.hpp"

namespace {

context of_code(const std::string& code, const std::string& at, std::int64_t n = 100) {
  context where = sample_context(n);
  where.code_hash = code;
  where.at = at;
  return where;
}

judgement judged_as(const std::string& code, std::int64_t block, freshness state, const std::string& under = "now") {
  return {of_code(code, ""), under, {{block_of(block), state}}};
}

/// "100=64 10000=256(stale)".
std::string rows_of(const record_set& records, const kernel_schema& schema = sample_schema()) {
  const kernel_table table = build_table(records, schema, resolver_of(schema), {});
  std::vector<std::string> rows;
  for (const table_entry& each : table.devices.at(0).entries) {
    const std::string marks = each.marks.empty() ? "" : "(" + joined(each.marks, ",") + ")";
    rows.push_back(fmt::format("{}={}{}", each.sizes[0], scalar_text(each.chosen.config[0].value), marks));
  }
  return joined(rows, " ");
}

}  // namespace

TEST_CASE("each row has the verdict on its own config, under the code that the schema names") {
  record_set records{
      {},
      {},
      {sample_decision(of_code("old", "1"), {{64, 5}}), sample_decision(of_code("old", "1", 10'000), {{256, 5}})}};
  CHECK(rows_of(records) == "100=64(perhaps stale) 10000=256(perhaps stale)");
  records.judgements = {judged_as("old", 64, freshness::current), judged_as("old", 256, freshness::stale),
                        judged_as("old", 256, freshness::current, "another")};
  CHECK(rows_of(records) == "100=64 10000=256(stale)");
  records.judgements.push_back(judged_as("old", 256, freshness::accepted));
  records.judgements.push_back(judged_as("old", 64, freshness::unknown));
  CHECK(rows_of(records) == "100=64 10000=256(accepted)");
}

TEST_CASE("earlier results that are current outrank later ones that are not") {
  record_set records{
      {}, {}, {sample_decision(of_code("first", "1"), {{64, 5}}), sample_decision(of_code("second", "2"), {{256, 5}})}};
  records.judgements = {judged_as("second", 256, freshness::stale)};
  CHECK(rows_of(records) == "100=256(stale)");
  records.judgements.push_back(judged_as("first", 64, freshness::current));
  CHECK(rows_of(records) == "100=64");
  records.judgements.push_back(judged_as("second", 256, freshness::current));
  CHECK(rows_of(records) == "100=256");
}

TEST_CASE("results of the same sources on a machine with other system headers hold until they are judged") {
  kernel_schema schema = sample_schema();
  schema.code_hash = "sources.mine";
  record_set records{{}, {}, {sample_decision(of_code("sources.theirs", "1"), {{64, 5}})}};
  CHECK(rows_of(records, schema) == "100=64");
  records.judgements = {judged_as("sources.theirs", 64, freshness::stale, "sources.mine")};
  CHECK(rows_of(records, schema) == "100=64(stale)");
}

TEST_CASE("a size that is not declared keeps its row while that is current, since no run would refresh it") {
  record_set records{
      {}, {}, {sample_decision(of_code("old", "1"), {{64, 5}}), sample_decision(of_code("old", "1", 777), {{256, 5}})}};
  records.judgements = {judged_as("old", 64, freshness::current), judged_as("old", 256, freshness::current)};
  records.decisions.push_back(sample_decision(of_code("now", "2"), {{64, 5}}));
  CHECK(rows_of(records) == "100=64 777=256");
  records.judgements.push_back(judged_as("old", 256, freshness::stale));
  CHECK(rows_of(records) == "100=64");
}

TEST_CASE("a mended fault comes back with the machine code that had it, whatever the sources are now") {
  record_set records{{},
                     {sample_measurement(of_code("faulty", "1", 10'000), 64, 0)},
                     {sample_decision(of_code("faulty", "1"), {{64, 5}, {256, 6}})}};
  records.measurements[0].result.state = status::wrong_result;
  records.validations.push_back({.where = of_code("mended", "2"),
                                 .config = block_of(64),
                                 .clears = {fault_id(records.measurements[0].where, block_of(64))}});
  const kernel_schema schema = sample_schema();
  records.judgements = {judged_as("mended", 64, freshness::current)};
  CHECK(open_faults(records, schema, resolver_of(schema)).empty());
  records.judgements = {judged_as("mended", 64, freshness::stale), judged_as("faulty", 256, freshness::current)};
  CHECK(open_faults(records, schema, resolver_of(schema)).size() == 1);
}

TEST_CASE("a strict header's refusal names each kernel and device, and the way to carry on") {
  record_set records{{}, {}, {}};
  for (const std::int64_t n : {100, 10'000, 1'000'000})
    records.decisions.push_back(sample_decision(of_code("old", "1", n), {{64, 5}}));
  records.judgements = {judged_as("old", 64, freshness::stale)};
  const scratch folder;
  const emit_options options{folder / "h.hpp", "", {}, true, {}, "", "copy_tuning"};
  CHECK_THROWS_WITH(emit_header(records, {{sample_schema(), {}}}, options),
                    mentions("stale: copy on A100 (sm_80)") && mentions("copy_tuning_accept"));
  records.judgements = {judged_as("old", 64, freshness::accepted)};
  CHECK(emit_header(records, {{sample_schema(), {}}}, options).stale_entries == 0);
}
