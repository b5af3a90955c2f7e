// Writes the functions of a generated header that say where each config launches.
#pragma once

#include <warptune/detail/table/header_data.hpp>

namespace warptune::detail {

// It mirrors `is_within`. As with the texts of header_logic.hpp, any change to it needs a new number in its names.
inline constexpr std::string_view header_shape_test = R"text(#ifndef WARPTUNE_TABLE_4_SHAPES
#define WARPTUNE_TABLE_4_SHAPES
namespace warptune_table_4 {
template <class Extent>
[[gnu::always_inline]] constexpr bool is_within(const Extent& each, std::int64_t x, std::int64_t y, std::int64_t z) {
  return each.x > 0 && each.x <= x && each.y > 0 && each.y <= y && each.z > 0 && each.z <= z;
}
// Whether a kernel that may have so many threads, shared bytes and blocks in a cluster launches in this shape.
template <class Shape>
[[gnu::always_inline]] constexpr bool launches(const Shape& size, std::int64_t threads, std::int64_t shared_bytes, std::int64_t cluster) {
  const bool shortened = (size.most_blocks_per_sm > 0 || size.most_waves > 0) && size.grid.x >= INT32_MAX;
  return is_within(size.grid, shortened ? INT64_MAX : INT32_MAX, 65535, 65535) && is_within(size.block, 1024, 1024, 64) &&
         size.block.count() <= threads && size.shared_bytes >= 0 && size.shared_bytes <= shared_bytes &&
         is_within(size.cluster, cluster, cluster, cluster) && size.cluster.count() <= cluster &&
         (shortened || size.grid.x % size.cluster.x == 0) && size.grid.y % size.cluster.y == 0 && size.grid.z % size.cluster.z == 0 &&
         !size.cooperative && size.most_blocks_per_sm >= 0 && size.most_waves >= 0;
}
}  // namespace warptune_table_4
#endif
)text";

inline bool calls_shape(const kernel_table& table) {
  const auto calls = [&](const config_reaches& reaches) {
    return std::ranges::any_of(reaches, [&](const auto& each) {
      return std::ranges::any_of(each.second.regions,
                                 [&](const launch_region& region) { return calls_shape(table.schema, region); });
    });
  };
  return calls(table.fallback_reaches) || std::ranges::any_of(table.devices, calls, &device_table::reaches);
}

class bounds_writer {
 public:
  explicit bounds_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  std::string text() const {
    std::string text;
    for (std::size_t place = 0; place < table_->devices.size(); ++place) {
      const device_table& each = table_->devices[place];
      text += function(fmt::format("fits_{}", place), "the configs of " + device_text(each.device), each.reaches);
    }
    return text + function("fallback_fits", "the fallbacks", table_->fallback_reaches);
  }

 private:
  /// Configs with the same bounds share their lines.
  std::string function(const std::string& name, const std::string& title, const config_reaches& reaches) const {
    if (reaches.empty()) return "";
    std::vector<std::pair<std::string, std::string>> cases;
    for (const auto& [config, reach] : reaches) {
      const std::string body = case_body(config, reach);
      auto same = std::ranges::find(cases, body, &std::pair<std::string, std::string>::second);
      if (same == cases.end()) same = cases.insert(same, {"   ", body});
      same->first += fmt::format(" case {}:", config);
    }
    std::string text = fmt::format(
        "\n// Where {} launch.\n[[gnu::always_inline]]\n"
        "constexpr bool {}(int index, [[maybe_unused]] int arch, [[maybe_unused]] bool same_device, [[maybe_unused]] "
        "const "
        "sizes& at) {{\n  switch (index) {{\n",
        printable(title), name);
    for (const auto& [labels, body] : cases) text += labels + body;
    return text + "    default: return true;\n  }\n}\n";
  }

  std::string case_body(std::size_t config, const config_reach& reach) const {
    std::string text = reach.basis == reach_basis::launched ? "  // needs not known: only as far as it has launched\n"
                       : reach.basis == reach_basis::untold ? "  // needs not known: only with as much shared memory\n"
                                                            : "\n";
    const auto others = std::ranges::find(reach.regions, true, &launch_region::other_archs);
    const std::string otherwise = others != reach.regions.end() ? region_test(config, *others) : "false";
    for (const launch_region& each : reach.regions) {
      std::vector<std::string> devices;
      if (each.own_device) devices.emplace_back("same_device");
      for (const int arch : each.archs) devices.push_back(fmt::format("arch == {}", arch));
      // The tuned device has its own architecture too, so its line has to stand before that one's.
      const std::string test = region_test(config, each);
      const bool is_needed = test != otherwise || (each.own_device && reach.regions.size() > 1);
      if (!devices.empty() && is_needed)
        text += fmt::format("      if ({}) return {};\n", joined(devices, " || "), test);
    }
    return text + fmt::format("      return {};\n", otherwise);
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
  std::string shape_test(std::size_t config, const launch_region& region, const launch_limits& limits) const {
    if (!is_qualified_name(schema_->shape)) refuse("a header cannot call the shape '{}'", printable(schema_->shape));
    std::string arguments = fmt::format("configs[{}]", config);
    for (const std::string& each : schema_->sizes) arguments += fmt::format(", at.{}.value", identifier(each));
    std::vector<std::string> terms = box_terms(hull_of(region.boxes));
    terms.push_back(fmt::format("::warptune_table_4::launches(::{}({}), {}, {}, {})", schema_->shape, arguments,
                                limits.threads, limits.shared_bytes, limits.cluster_blocks));
    return joined(terms, " && ");
  }

  std::string region_test(std::size_t config, const launch_region& region) const {
    if (region.boxes.empty()) return "false";
    if (region.limits && calls_shape(*schema_, region)) return shape_test(config, region, *region.limits);
    std::vector<std::string> boxes;
    for (const size_box& each : region.boxes) {
      const std::string terms = joined(box_terms(each), " && ");
      if (terms.empty()) return "true";
      boxes.push_back(region.boxes.size() > 1 ? "(" + terms + ")" : terms);
    }
    std::string text = boxes.front();
    for (std::size_t i = 1; i < boxes.size(); ++i) text += (i % 3 == 0 ? " ||\n          " : " || ") + boxes[i];
    return text;
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
