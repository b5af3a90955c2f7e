// Writes the functions of a generated header that say where each config launches.
#pragma once

#include <warptune/detail/table/header_configs.hpp>
#include <warptune/detail/table/header_names.hpp>

namespace warptune::detail {

// It mirrors `is_within`. As with the code of header_logic.hpp, any change to it needs a new number in its names.
inline constexpr std::string_view header_shapes_code = R"text(template <class Extent>
WARPTUNE_TABLE_6_INLINE constexpr bool is_within(const Extent& each, std::int64_t x, std::int64_t y, std::int64_t z) {
  return each.x > 0 && each.x <= x && each.y > 0 && each.y <= y && each.z > 0 && each.z <= z;
}
// Whether a kernel that may have so many threads, shared bytes and blocks in a cluster launches in this shape.
template <class Shape>
WARPTUNE_TABLE_6_INLINE constexpr bool launches(const Shape& shape, std::int64_t threads, std::int64_t shared_bytes, std::int64_t cluster) {
  const bool shortened = (shape.most_blocks_per_sm > 0 || shape.most_waves > 0) && shape.grid.x >= INT32_MAX;
  return is_within(shape.grid, shortened ? INT64_MAX : INT32_MAX, 65535, 65535) && is_within(shape.block, 1024, 1024, 64) &&
         shape.block.count() <= threads && shape.shared_bytes >= 0 && shape.shared_bytes <= shared_bytes &&
         is_within(shape.cluster, cluster, cluster, cluster) && shape.cluster.count() <= cluster &&
         (shortened || shape.grid.x % shape.cluster.x == 0) && shape.grid.y % shape.cluster.y == 0 && shape.grid.z % shape.cluster.z == 0 &&
         !shape.cooperative && shape.most_blocks_per_sm >= 0 && shape.most_waves >= 0;
}
)text";

inline bool calls_shape(const kernel_schema& schema, const config_reach& reach) {
  return std::ranges::any_of(reach.regions, [&](const launch_region& each) { return calls_shape(schema, each); });
}

inline bool calls_shape(const kernel_table& table) {
  const auto calls = [&](const config_reaches& reaches) {
    return std::ranges::any_of(reaches, [&](const auto& each) { return calls_shape(table.schema, each.second); });
  };
  return calls(table.fallback_reaches) || std::ranges::any_of(table.devices, calls, &device_table::reaches);
}

/// The functions are members of a header's `table_request`, which has the device `on` and the sizes `at`.
class bounds_writer {
 public:
  explicit bounds_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  std::string text() const {
    const std::vector<std::string> names = row_names(*table_);
    std::string text = shape_caller() + function("fits_as_fallback", table_->fallback_reaches);
    for (std::size_t place = 0; place < names.size(); ++place)
      text += function("fits_" + names[place], table_->devices[place].reaches);
    return text;
  }

 private:
  struct shared_case {
    std::string labels;
    std::string body;
  };

  std::string shape_caller() const {
    if (!calls_shape(*table_)) return "";
    if (!is_qualified_name(schema_->shape)) refuse("a header cannot call the shape '{}'", printable(schema_->shape));
    return fmt::format(
        R"(  WARPTUNE_TABLE_6_INLINE constexpr bool shape_fits(int index, std::int64_t threads, std::int64_t shared_bytes, std::int64_t cluster) const {{
    return warptune_table_6::launches(::{}(configs[index]{}), threads, shared_bytes, cluster);
  }}
)",
        schema_->shape, size_arguments(*schema_));
  }

  /// Configs with the same bounds share their lines, unless those call the shape, which is fast for a constant config.
  std::string function(const std::string& name, const config_reaches& reaches) const {
    if (reaches.empty()) return "";
    // The configs' places depend on the other devices, and their values do not.
    std::map<std::string, const config_reach*> by_values;
    for (const auto& [config, reach] : reaches)
      by_values.emplace(config_writer(*schema_).tuned_values(table_->configs[config].values), &reach);
    std::vector<shared_case> cases;
    for (const auto& [values, reach] : by_values) {
      const std::string body = case_body(*reach);
      auto same = std::ranges::find(cases, body, &shared_case::body);
      if (same == cases.end() || calls_shape(*schema_, *reach))
        same = cases.insert(cases.end(), {.labels = "", .body = body});
      same->labels += fmt::format("\n      case place_of({}):", values);
    }
    std::string lines;
    for (const shared_case& each : cases) lines += each.labels + each.body;
    return fmt::format(R"(  WARPTUNE_TABLE_6_INLINE constexpr bool {}(int index) const {{
    switch (index) {{{}
      default: return true;
    }}
  }}
)",
                       name, lines);
  }

  std::string case_body(const config_reach& reach) const {
    std::string text;
    if (reach.basis == reach_basis::launched) text = "  // needs not known: only as far as it has launched";
    if (reach.basis == reach_basis::untold) text = "  // needs not known: only with as much shared memory";
    const auto others = std::ranges::find(reach.regions, true, &launch_region::other_archs);
    const std::string otherwise = others != reach.regions.end() ? region_test(*others) : "false";
    for (const launch_region& each : reach.regions) {
      std::vector<std::string> devices;
      if (each.own_device) devices.emplace_back("same_device");
      for (const int arch : each.archs) devices.push_back(fmt::format("on.arch == {}", arch));
      // The tuned device has its own architecture too, so its line has to stand before that one's.
      const std::string test = region_test(each);
      const bool is_needed = test != otherwise || (each.own_device && reach.regions.size() > 1);
      if (!devices.empty() && is_needed)
        text += fmt::format("\n        if ({}) return {};", joined(devices, " || "), test);
    }
    return text + fmt::format("\n        return {};", otherwise);
  }

  std::vector<std::string> box_terms(const size_box& box) const {
    std::vector<std::string> terms;
    for (std::size_t i = 0; i < box.most.size(); ++i) {
      const std::string size = "at." + identifier(schema_->sizes[i]);
      if (box.least[i] > 0) terms.push_back(fmt::format("{} >= {}", size, box.least[i]));
      if (box.most[i] != size_box::unbounded) terms.push_back(fmt::format("{} <= {}", size, box.most[i]));
    }
    return terms;
  }

  /// The hull keeps the shape function from sizes at which its arithmetic would overflow.
  std::string shape_test(const launch_region& region, const launch_limits& limits) const {
    std::vector<std::string> terms = box_terms(hull_of(region.boxes));
    terms.push_back(
        fmt::format("shape_fits(index, {}, {}, {})", limits.threads, limits.shared_bytes, limits.cluster_blocks));
    return joined(terms, " && ");
  }

  std::string region_test(const launch_region& region) const {
    if (region.boxes.empty()) return "false";
    if (region.limits && calls_shape(*schema_, region)) return shape_test(region, *region.limits);
    std::vector<std::string> boxes;
    for (const size_box& each : region.boxes) {
      std::string terms = joined(box_terms(each), " && ");
      if (terms.empty()) return "true";
      if (region.boxes.size() > 1) terms = "(" + terms + ")";
      boxes.push_back(std::move(terms));
    }
    std::string text = boxes.front();
    for (std::size_t i = 1; i < boxes.size(); ++i) text += (i % 3 == 0 ? " ||\n            " : " || ") + boxes[i];
    return text;
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
