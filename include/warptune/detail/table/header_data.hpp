// Writes the part of a generated header that a reviewer reads: each device's rows and rule, and then the configs.
#pragma once

#include <warptune/detail/table/header_constants.hpp>
#include <warptune/detail/table/header_departures.hpp>
#include <warptune/detail/table/quality_text.hpp>
#include <warptune/detail/table/validated.hpp>

namespace warptune::detail {

/// This part uses nothing of the look-up, so that it can come first. `warptune diff` reads it back.
class data_writer {
 public:
  explicit data_writer(const kernel_table& table) : table_(&table), schema_(&table.schema), configs_(table.schema) {}

  std::string text() const {
    std::string text = configs_.types() + row_types() + departures_writer(*table_).types();
    const std::vector<std::string> names = row_names(*table_);
    for (std::size_t place = 0; place < names.size(); ++place)
      text += device_part(table_->devices[place], names[place]);
    text += "\n// What the application compiles.\n" + configs_.maker() + "inline constexpr config configs[] = {\n";
    for (std::size_t i = 0; i < table_->configs.size(); ++i)
      text += fmt::format("    {},{}\n", configs_.whole(table_->configs[i].values), config_comment(i));
    return text + "};\n" + constants_writer(*table_).data();
  }

 private:
  std::string row_types() const {
    if (table_->devices.empty()) return "";
    const std::string sizes = fmt::format("std::array<std::int64_t, {}> at;", schema_->sizes.size());
    std::string text = fmt::format("struct table_row {{ {} {} tuned; }};\n", sizes, configs_.tuned_type());
    if (has_rule(*table_)) text += fmt::format("struct table_exception {{ {} std::size_t row; }};\n", sizes);
    return text;
  }

  /// Nothing here depends on another device.
  std::string device_part(const device_table& device, const std::string& name) const {
    std::string title = device_text(device.device);
    if (!device.cache.empty()) title += fmt::format(", {} cache", device.cache);
    std::string text = fmt::format("\n// On {}.\n", comment_text(title));
    if (device.learned) {
      text += fmt::format("// Learned: {}.\n", extent_text(*device.learned));
      for (const std::string& each : quality_lines(*device.learned)) text += "// " + each + "\n";
    }
    text += fmt::format("inline constexpr table_row {}[] = {{\n", name);
    for (std::size_t place = 0; place < device.entries.size(); ++place) {
      text += "    ";
      if (device.learned) text += fmt::format("/* {:2} */ ", place);
      text += row_text(device.entries[place]) + "\n";
    }
    text += "};\n";
    if (device.learned) text += rule_writer(*schema_, device.learned->rule, device.learned->exceptions).text(name);
    return text + departures_writer(*table_).text(device, name);
  }

  std::string row_text(const table_entry& entry) const {
    std::vector<std::string> notes;
    if (entry.chosen.time_ms > 0) notes.push_back(time_text(entry.chosen.time_ms));
    if (entry.baseline.time_ms > 0) {
      notes.push_back(fmt::format("{} against {} for {}", speedup_text(entry.chosen.speedup),
                                  time_text(entry.baseline.time_ms), entry.baseline.name));
    }
    notes.push_back(validation_text(entry.validated));
    if (!entry.marks.empty()) notes.push_back("(" + joined(entry.marks, ", ") + ")");
    return fmt::format("{{{}, {}}},  // {}", size_initialiser(*schema_, entry.sizes),
                       configs_.tuned_values(table_->configs[entry.config].values), comment_text(joined(notes, "  ")));
  }

  std::string config_comment(std::size_t index) const {
    const table_config& config = table_->configs[index];
    std::vector<std::string> notes;
    if (index == 0) notes.emplace_back(table_->pinned ? "pinned" : "the default");
    if (std::ranges::count(table_->fallbacks, index) > 0) notes.emplace_back("a fallback");
    if (config.is_heuristics) notes.emplace_back("of the heuristic");
    if (config.validated) notes.push_back(validation_text(*config.validated));
    if (!config.only_on.empty()) notes.push_back(fmt::format("only on sm_{}", fmt::join(config.only_on, " and sm_")));
    std::string text = joined(notes, ", ");
    if (!config.fault.empty()) text += fmt::format(" (FAULT: {})", config.fault);
    if (text.empty()) return "";
    return "  // " + comment_text(text);
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
  config_writer configs_;
};

}  // namespace warptune::detail
