#include "sample_diffs.hpp"

namespace {

std::string config_given(const diff_side& side, const device_info& device, const size_row& sizes) {
  return served_text(served_at(side.front().table, device, sizes));
}

/// The later seeds have heuristics.
drawn_versions versions_drawn_from(std::uint64_t seed) {
  drawn_versions drawn(seed);
  if (seed > 30) drawn.add_heuristics();
  return drawn;
}

/// The changes of a diff without their reasons and gains, of which headers know less.
std::set<std::string> config_changes_in(const table_diff& diff) {
  std::set<std::string> all;
  for (const config_change& each : diff.changes)
    all.insert(
        fmt::format("{}: {} to {}", device_text(each.device), served_text(*each.before), served_text(*each.after)));
  return all;
}

std::vector<size_row> sizes_named_in(const device_table& device) {
  std::vector<size_row> all = tuned_sizes(device);
  if (device.learned && device.learned->departure)
    std::ranges::copy(device.learned->departure->exceptions, std::back_inserter(all));
  return all;
}

/// Returns at how many of the sizes the look-ups differ.
int check_against_lookups(const table_diff& diff, drawn_versions& drawn, const device_info& device) {
  std::vector<size_row> tried(150);
  std::ranges::generate(tried, [&] { return drawn.any_sizes(); });
  for (const diff_side* side : {&drawn.before, &drawn.after}) {
    for (const device_table& each : side->front().table.devices)
      std::ranges::copy(sizes_named_in(each), std::back_inserter(tried));
  }
  // A range that is wrong by one shows at its corners, or just outside them.
  for (const config_change& change : diff.changes) {
    REQUIRE(change.covers(change.example));
    for (const range_of_sizes& range : change.ranges) {
      for (const size_row& corner : {range.box.least, range.box.most}) {
        if (std::ranges::count(corner, 0) == 0) tried.push_back(corner);
        for (std::size_t i = 0; i < corner.size() && std::ranges::count(corner, 0) == 0; ++i) {
          if (corner[i] > 1) tried.emplace_back(corner)[i] -= 1;
          if (corner[i] < size_box::unbounded) tried.emplace_back(corner)[i] += 1;
        }
      }
    }
  }
  int differing = 0;
  for (const size_row& sizes : tried) {
    const std::string before = config_given(drawn.before, device, sizes);
    const std::string after = config_given(drawn.after, device, sizes);
    std::vector<std::pair<std::string, std::string>> listed;
    for (const config_change& each : diff.changes) {
      if (each.covers(sizes)) listed.emplace_back(served_text(*each.before), served_text(*each.after));
    }
    std::vector<std::pair<std::string, std::string>> wanted;
    if (before != after) wanted.emplace_back(before, after);
    if (listed != wanted) FAIL(fmt::format("at {}:\n{}", sizes, diff_writer(diff, table_format::table, true).text()));
    differing += before != after ? 1 : 0;
  }
  return differing;
}

record_set rows_at(const std::vector<std::string>& names, const std::vector<std::pair<size_row, std::int64_t>>& rows) {
  record_set records{.schemas = {sample_schema()}, .measurements = {}, .decisions = {}};
  records.schemas[0].sizes = names;
  records.schemas[0].problems.clear();
  for (const auto& [sizes, block] : rows) {
    records.decisions.push_back(sample_decision(sample_context(0), {{block, 5}}));
    records.decisions.back().where.problem = named_sizes(names, sizes);
  }
  return records;
}

std::vector<std::string> changed_sizes(const diff_side& before, const diff_side& after) {
  std::vector<std::string> all;
  for (const config_change& each : diff_of(before, after).changes) all.push_back(sizes_writer(each).text(SIZE_MAX));
  return all;
}

}  // namespace

TEST_CASE("a diff's ranges hold just the sizes at which the real look-ups differ, from records and from headers") {
  int differing = 0;
  for (std::uint64_t seed = 1; seed <= 45; ++seed) {
    drawn_versions drawn = versions_drawn_from(seed);
    const diff_side old_header = side_of(emitted_text(drawn.before));
    const diff_side new_header = side_of(emitted_text(drawn.after));
    for (const device_info& device : drawn_versions::devices) {
      INFO("seed " << seed << " on " << device_text(device));
      const diff_filter filter{.device = device.name.empty() ? std::to_string(device.arch) : device.name};
      const table_diff of_records = diff_of(drawn.before, drawn.after, filter);
      const table_diff of_headers = diff_of(old_header, new_header, filter);
      differing += check_against_lookups(of_records, drawn, device);
      check_against_lookups(of_headers, drawn, device);
      CHECK(config_changes_in(of_headers) == config_changes_in(of_records));
    }
  }
  CHECK(differing > 5'000);
}

TEST_CASE("a table and its header do not differ, on any device") {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    INFO("seed " << seed);
    const drawn_versions drawn(seed);
    CHECK(text_of(diff_of(drawn.after, side_of(emitted_text(drawn.after)))) ==
          "No change: every device gets the same config at every size.\n");
  }
}

TEST_CASE("a table with a heuristic and its header do not differ, on any device") {
  for (std::uint64_t seed = 31; seed <= 50; ++seed) {
    const drawn_versions drawn = versions_drawn_from(seed);
    const table_diff diff = diff_of(drawn.after, side_of(emitted_text(drawn.after)));
    INFO("seed " << seed << "\n" << text_of(diff));
    CHECK(diff.empty());
  }
}

TEST_CASE("a row's range reaches halfway to its neighbours, and neighbours with the same change are one range") {
  const diff_side before = side_of(rows_at({"n"}, {{{16}, 64}, {{256}, 64}, {{4096}, 64}, {{65536}, 64}}));
  const diff_side after = side_of(rows_at({"n"}, {{{16}, 64}, {{256}, 512}, {{4096}, 512}, {{65536}, 64}}));
  CHECK(changed_sizes(before, after) == std::vector<std::string>{"n=65..16384"});
}

TEST_CASE("rows on a grid have boxes, and other rows name their rivals") {
  const auto grid = [](std::int64_t block) {
    return side_of(rows_at({"m", "n"}, {{{4, 16}, 64}, {{4, 256}, 64}, {{64, 16}, block}, {{64, 256}, 64}}));
  };
  CHECK(changed_sizes(grid(64), grid(256)) == std::vector<std::string>{"m>=17, n<=64"});
  const auto diagonal = [](std::int64_t block) {
    return side_of(rows_at({"m", "n"}, {{{4, 4}, block}, {{64, 64}, 64}}));
  };
  CHECK(changed_sizes(diagonal(64), diagonal(256)) ==
        std::vector<std::string>{"nearer to (m=4 n=4) than to (m=64 n=64)"});
}

TEST_CASE("a rule's ranges are its own tests, without its exceptions") {
  const diff_side before = side_of(rows_at({"m", "n"}, {{{4, 4}, 64}}));
  diff_side after = side_of(rows_at({"m", "n"}, {{{4, 4}, 64}, {{64, 64}, 256}}));
  learned_table& learned = after[0].table.devices[0].learned.emplace();
  learned.rule = {{.test = {.left = {{.size = 0, .tile = 64}, {.size = 1}}, .limit = 132}, .otherwise = 2},
                  {.config = 0},
                  {.test = {.left = {{.size = 1}}, .divisor = 8}, .otherwise = 4},
                  {.config = 1},
                  {.config = 0}};
  learned.exceptions = {{.sizes = {1, 1024}, .member = 0}, {.sizes = {3, 3}, .member = 1}};
  CHECK(changed_sizes(before, after) ==
        std::vector<std::string>{"ceil(m/64)*n>132, n%8==0; m=3, n=3; but not m=1 n=1024"});
}

TEST_CASE("a table with too many ranges is compared at its tuned sizes, and the diff says so") {
  const auto table = [](std::int64_t block) {
    diff_side side = side_of(rows_at({"a", "b", "c", "d", "e"}, {{{1, 1, 1, 1, 1}, block}}));
    side[0].records = nullptr;
    kernel_table& made = side[0].table;
    made.schema.exact_sizes = made.schema.sizes;
    std::vector<table_entry>& rows = made.devices[0].entries;
    rows.resize(8, table_entry(rows[0]));
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].sizes = size_row(5, static_cast<std::int64_t>(2 * i + 1));
    return side;
  };
  const table_diff diff = diff_of(table(64), table(256), {.device = "A100"});
  REQUIRE(diff.changes.size() == 1);
  CHECK(diff.changes[0].tuned.size() == 8);
  CHECK_THAT(text_of(diff), mentions("only its tuned sizes were compared") && mentions("and 5 more ranges"));
}
