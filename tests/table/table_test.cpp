#include <bit>

#include <warptune/detail/support/random.hpp>
#include <warptune/detail/table/header.hpp>
#include <warptune/detail/table/lookup.hpp>
#include <warptune/detail/table/shipped.hpp>

#include "../support/sample_records.hpp"

namespace {

/// "A100: 100=64 10000=256(stale)", with each entry's block size.
std::string table_of(const record_set& records, const kernel_schema& schema = sample_schema(),
                     const table_options& options = {}) {
  const kernel_table table = build_table(records, schema, resolver_of(schema), options);
  std::string text;
  for (const device_table& device : table.devices) {
    text += (text.empty() ? "" : " ") + device.device.name + ":";
    for (const table_entry& each : device.entries) {
      text += fmt::format(" {}={}", each.sizes[0], scalar_text(table.configs[each.config].values[0].value));
      if (!each.marks.empty()) text += "(" + joined(each.marks, ",") + ")";
    }
  }
  return text;
}

}  // namespace

TEST_CASE("a table takes the fewest configs that keep each size within the tolerance") {
  const record_set records{{},
                           {},
                           {sample_decision(sample_context(100), {{64, 5}, {256, 5.05}}),
                            sample_decision(sample_context(10'000), {{256, 5}, {64, 6}}),
                            sample_decision(sample_context(1'000'000), {{512, 5}, {256, 5.2}})}};
  CHECK(table_of(records) == "A100: 100=256 10000=256 1000000=512");
  CHECK(table_of(records, sample_schema(), {0, "", false}) == "A100: 100=64 10000=256 1000000=512");
  CHECK(table_of(records, sample_schema(), {0.05, "", false}) == "A100: 100=256 10000=256 1000000=256");
}

TEST_CASE("weights decide between configs that both serve every size") {
  const record_set records{{},
                           {},
                           {sample_decision(sample_context(100), {{64, 5}, {256, 5.05}}),
                            sample_decision(sample_context(10'000), {{256, 5}, {64, 5.06}})}};
  CHECK(table_of(records) == "A100: 100=256 10000=256");
  kernel_schema schema = sample_schema();
  schema.problems[0].weight = 3;
  CHECK(table_of(records, decode_schema(encode(schema))) == "A100: 100=64 10000=64");
}

TEST_CASE("consolidation finds a smallest set, as brute force does") {
  random_source random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<cover_problem> problems(7);
    for (cover_problem& each : problems) {
      for (int config = 0; config < 6; ++config) each.slowdown.push_back(1 + 0.06 * random.unit());
      each.slowdown[random.below(6)] = 1;
    }
    int smallest = 6;
    for (unsigned set = 1; set < 64; ++set) {
      const auto served = [&](const cover_problem& each) {
        for (unsigned config = 0; config < 6; ++config) {
          if (((set >> config) & 1U) != 0 && each.slowdown[config] <= 1.02) return true;
        }
        return false;
      };
      if (std::all_of(problems.begin(), problems.end(), served)) smallest = std::min(smallest, std::popcount(set));
    }
    const consolidation cover(problems, 0.02);
    unsigned used = 0;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      REQUIRE(problems[i].slowdown[cover.config_for(i)] <= 1.02);
      used |= 1U << cover.config_for(i);
    }
    REQUIRE(std::popcount(used) == smallest);
  }
}

TEST_CASE("the table follows decisions, and else takes the best measurement as unconfirmed") {
  record_set records{
      {}, {sample_measurement(sample_context(100), 64, 2), sample_measurement(sample_context(100), 256, 1)}, {}};
  CHECK(table_of(records) == "A100: 100=256(unconfirmed)");
  records.decisions = {sample_decision(sample_context(100), {{128, 10}, {256, 9.9}}),
                       sample_decision(sample_context(100), {{64, 1}})};
  records.decisions[1].tie = true;
  CHECK(table_of(records) == "A100: 100=128");
}

TEST_CASE("stale winners stay in use while they are in the space") {
  context old = sample_context(100);
  old.code_hash = "before";
  old.at = "2027";
  record_set records{{}, {}, {sample_decision(old, {{64, 5}, {256, 6}})}};
  CHECK(table_of(records) == "A100: 100=64(perhaps stale)");
  kernel_schema smaller = sample_schema();
  smaller.parameters[0].values.erase(smaller.parameters[0].values.begin());
  CHECK(table_of(records, smaller) == "A100: 100=256(unconfirmed,perhaps stale)");

  const scratch folder;
  CHECK_THROWS_WITH(emit_header(records, {{sample_schema(), {}}}, {folder / "h.hpp", "", {}, true, {}}),
                    mentions("stale"));
  CHECK_FALSE(file_exists(folder / "h.hpp"));
  records.decisions.push_back(sample_decision(sample_context(100), {{512, 5}}));
  CHECK(table_of(records) == "A100: 100=512");
}

TEST_CASE("cold and warm results never share a device's table") {
  context warm = sample_context(10'000);
  warm.how.cache = "warm";
  warm.at = "2027";
  const record_set records{
      {}, {}, {sample_decision(sample_context(100), {{64, 5}}), sample_decision(warm, {{512, 1}})}};
  CHECK(table_of(records) == "A100: 10000=512");
  CHECK(table_of(records, sample_schema(), {0.02, "cold", false}) == "A100: 100=64");
}

TEST_CASE("the kernel's default mode outranks a later run in the other") {
  context warm = sample_context(10'000);
  warm.how.cache = "warm";
  warm.at = "2027";
  kernel_schema schema = sample_schema();
  schema.cache = "cold";
  const record_set records{
      {}, {}, {sample_decision(sample_context(100), {{64, 5}}), sample_decision(warm, {{512, 1}})}};
  CHECK(table_of(records, schema) == "A100: 100=64");
  const scratch folder;
  CHECK_THROWS_WITH(emit_header(records, {{schema, {}}}, {folder / "h.hpp", "", {}, true, {}}),
                    mentions("no winner for n=10000 on A100"));
}

TEST_CASE("a winner that the current code has shown to be wrong leaves the table") {
  context old = sample_context(100);
  old.code_hash = "before";
  record_set records{
      {}, {sample_measurement(sample_context(10'000, 90, "H100"), 64, 0)}, {sample_decision(old, {{64, 5}, {256, 6}})}};
  records.measurements[0].result.state = status::wrong_result;
  CHECK(table_of(records) == "A100: 100=256(unconfirmed,perhaps stale)");
}

TEST_CASE("any measurement of an architecture outranks an estimate for it") {
  context guessed = sample_context(100, 80, "");
  guessed.source = origin::estimated;
  record_set records{{}, {}, {sample_decision(guessed, {{512, 1}})}};
  CHECK(table_of(records) == ": 100=512(estimated)");
  records.measurements.push_back(sample_measurement(sample_context(10'000), 64, 9));
  CHECK(table_of(records) == "A100: 10000=64(unconfirmed)");
}

TEST_CASE("simulated records make a header only on request") {
  context where = sample_context(100);
  where.source = origin::simulated;
  const record_set records{{}, {}, {sample_decision(where, {{64, 5}})}};
  CHECK_THROWS_WITH(table_of(records), mentions("simulated"));
  CHECK(table_of(records, sample_schema(), {0.02, "", true}) == "A100: 100=64(simulated)");
}

TEST_CASE("a pin overrides the records, and must be in the space") {
  const scratch folder;
  const record_set records{{}, {}, {sample_decision(sample_context(100), {{64, 5}})}};
  const auto pinned = [&](const std::string& pin) {
    emit_header(records, {{sample_schema(), {}}}, {folder / "h.hpp", "", {pin}, true, {}});
    return folder.read("h.hpp");
  };
  CHECK_THAT(pinned("copy:block=512"), mentions("{/*block=*/512}") && !mentions("{/*block=*/64}"));
  CHECK_THROWS_WITH(pinned("block=7"), mentions("not a config of copy"));
  CHECK_THROWS_WITH(pinned("paste:block=64"), mentions("names no kernel"));
}

TEST_CASE("a record cannot put code into a header") {
  kernel_schema schema = sample_schema();
  schema.config_type = "int; void evil()";
  CHECK_THROWS_WITH(header_text({{schema, {{schema.default_config, {}}}, {}}}, "t"), mentions("cannot name the type"));
  schema = sample_schema();
  schema.include = "a.h\"\n#include \"/etc/passwd";
  CHECK_THROWS_WITH(header_text({{schema, {{schema.default_config, {}}}, {}}}, "t"), mentions("cannot include"));
}

TEST_CASE(
    "times from the two flushes never meet in a ranking, and a size keeps its old winner until it is tuned again") {
  context read = sample_context(100);
  read.how.flush = "read";
  const record_set records{{},
                           {sample_measurement(read, 256, 9), sample_measurement(sample_context(100), 64, 1),
                            sample_measurement(sample_context(10'000), 512, 1)},
                           {}};
  const kernel_schema schema = sample_schema();
  const kernel_table table = build_table(records, schema, resolver_of(schema), {});
  const std::vector<table_entry>& entries = table.devices.at(0).entries;
  REQUIRE(entries.size() == 2);
  CHECK(fields_text(entries[0].chosen.config) == "block=256");
  CHECK(fields_text(entries[1].chosen.config) == "block=512");
  CHECK(entries[1].marks.front() == "flushed by writing");
}

TEST_CASE("between winners at 1 and 8, a size of 3 is nearer to 8") {
  const record_set records{
      {}, {}, {sample_decision(sample_context(1), {{64, 5}}), sample_decision(sample_context(8), {{512, 5}})}};
  const kernel_table table = table_for(records, {sample_schema(), {}}, {});
  const auto at = [&](std::int64_t n) {
    const looked_up found = look_up(table, sample_context(n).device, {n});
    return fields_text(table.configs[found.config].values) + (found.exact ? ", tuned" : "");
  };
  CHECK(at(2) == "block=64");
  CHECK(at(3) == "block=512");
  CHECK(at(8) == "block=512, tuned");
}
