// Diffs of records and headers in memory, and random versions of a table.
#pragma once

#include <warptune/detail/diff/align_header.hpp>
#include <warptune/detail/diff/diff_json.hpp>
#include <warptune/detail/diff/diff_views.hpp>
#include <warptune/detail/diff/read_header.hpp>
#include <warptune/detail/table/header.hpp>

#include "../support/drawn_rules.hpp"

using diff_side = std::vector<kernel_version>;

inline diff_side side_of(const record_set& records) { return versions_of(records, {}); }

inline diff_side side_of(std::string_view header) {
  diff_side side;
  for (kernel_table& each : read_header(header, "t.hpp")) side.push_back({.table = std::move(each)});
  return side;
}

inline std::string emitted_text(const diff_side& side) {
  std::vector<kernel_table> tables;
  std::ranges::transform(side, std::back_inserter(tables), &kernel_version::table);
  return header_text(tables, "tuned");
}

inline table_diff diff_of(diff_side before, diff_side after, const diff_filter& filter = {}) {
  align_headers(before, after);
  return table_differ(before, after, filter).run();
}

inline std::string text_of(const table_diff& diff, table_format format = table_format::table) {
  return diff_writer(diff, format, false).text();
}

/// Two versions of a kernel with up to three sizes, with rows, bounds, rules and exceptions that are drawn from a seed.
class drawn_versions {
 public:
  explicit drawn_versions(std::uint64_t seed) : random_(seed) {
    schema_.config_type = seed % 2 == 0 ? "my::config" : "";
    schema_.problems.clear();
    schema_.sizes = {"m", "n", "flag"};
    schema_.sizes.resize(seed % 7 == 0 ? 0 : 1 + seed % 3);
    if (schema_.sizes.size() == 3 && below(2) == 0) schema_.exact_sizes = {"flag"};
    record_set records{.schemas = {schema_}, .measurements = {}, .decisions = {}};
    for (const device_info& each : std::span(devices).first(3)) add_results(records, each);
    before = side_of(records);
    std::erase_if(records.decisions, [&](const decision&) { return below(6) == 0; });
    for (const device_info& each : std::span(devices).subspan(1, 3)) {
      if (below(2) == 0) add_results(records, each);
    }
    if (below(5) == 0) records.schemas[0].default_config = block_of(64);
    after = side_of(records);
    for (diff_side* side : {&before, &after}) {
      for (device_table& each : side->front().table.devices) {
        if (!schema_.sizes.empty() && below(3) == 0) drawn_rules(random_, schema_).add_rule(each);
      }
    }
  }

  /// One side may be left without a heuristic. Like a header, neither knows the heuristic's choices.
  void add_heuristics() {
    const std::int64_t without = below(8);
    if (without != 0) drawn_rules(random_, schema_).add_departures(before.front().table);
    if (without != 1) drawn_rules(random_, schema_).add_departures(after.front().table);
    for (diff_side* side : {&before, &after}) {
      if (std::optional<schema_heuristic>& heuristic = side->front().table.schema.heuristic) heuristic->choices.clear();
    }
  }

  /// The last two are never tuned.
  static inline const std::vector<device_info> devices = {{"A100", 80, "", ""}, {"L4", 89, "", ""},
                                                          {"H100", 90, "", ""}, {"A30 \"?\\ \xc3\xa9", 80, "", ""},
                                                          {"", 86, "", ""},     {"", 75, "", ""}};

  /// Often on a border between powers of two, or next to one.
  size_row any_sizes() {
    size_row sizes;
    for (const std::string& name : schema_.sizes) {
      const std::int64_t near_power = std::max<std::int64_t>(1, (std::int64_t{1} << below(14)) + below(3) - 1);
      const std::int64_t large = (1 + below(100)) << below(below(8) == 0 ? 50 : 8);
      sizes.push_back(name == "flag" ? 1 + below(4) : below(2) == 0 ? near_power : large);
    }
    return sizes;
  }

  diff_side before;
  diff_side after;

 private:
  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_.below(limit)); }

  void add_results(record_set& records, const device_info& device) {
    context where = sample_context(0, device.arch, device.name);
    where.how.validation = below(3) == 0 ? validation_need::unstated : validation_need::sharded;
    for (const std::int64_t block : {64, 256, 512}) {
      if (below(3) != 0) records.bounds.push_back({where, block_of(block), schema_.sizes, regions_of(device.arch)});
    }
    for (std::int64_t rows = 1 + below(4); rows > 0; --rows) {
      where.problem = named_sizes(schema_.sizes, drawn_rules(random_, schema_).tuned_sizes());
      records.decisions.push_back(sample_decision(where, {{64 << below(4), 1 + static_cast<double>(below(9))}}));
      if (below(12) == 0) records.decisions.back().contenders[0].only_on = {device.arch, 87};
    }
  }

  std::vector<launch_region> regions_of(int arch) {
    std::vector<launch_region> all = {{.own_device = true}, {.archs = {arch, 87}}, {.other_archs = true}};
    for (launch_region& each : all) {
      for (std::int64_t boxes = below(3) + (each.own_device ? 1 : 0); boxes > 0; --boxes) {
        size_box& box = each.boxes.emplace_back(size_box::everything(schema_.sizes.size()));
        for (std::size_t i = 0; i < box.most.size(); ++i) {
          if (below(4) == 0) box.least[i] = 2;
          if (below(2) == 0) box.most[i] = 2 << below(14);
        }
      }
    }
    return all;
  }

  random_source random_;
  kernel_schema schema_ = sample_schema();
};
