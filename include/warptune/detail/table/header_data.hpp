// Writes the part of a generated header that a reviewer reads: a kernel's configs and its table.
#pragma once

#include <warptune/detail/table/header_targets.hpp>
#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/table.hpp>
#include <warptune/detail/table/validated.hpp>

namespace warptune::detail {

template <class Numbers>
std::string number_list(const Numbers& values) {
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

inline std::string array_text(const std::string& type, std::string_view name, std::size_t count,
                              const std::string& rows) {
  return fmt::format("inline constexpr std::array<{}, {}> {}{};\n", type, count, name,
                     count == 0 ? "{}" : "{{\n" + rows + "}}");
}

inline bool has_run_time_members(const kernel_schema& schema) {
  return std::ranges::any_of(schema.parameters, &schema_parameter::run_time);
}

/// What the configs of a table are compiled as: each with the default values of its run-time members.
struct table_variants {
  std::vector<fields> distinct;
  std::vector<std::size_t> of_config;

  explicit table_variants(const kernel_table& table) {
    for (const table_config& each : table.configs) {
      fields variant;
      for (const schema_parameter& parameter : table.schema.parameters)
        variant.push_back({parameter.name, *find_field(parameter.run_time ? table.schema.default_config : each.values,
                                                       parameter.name)});
      const auto found = std::ranges::find(distinct, fields_key(variant), fields_key);
      of_config.push_back(static_cast<std::size_t>(found - distinct.begin()));
      if (found == distinct.end()) distinct.push_back(std::move(variant));
    }
  }
};

class data_writer {
 public:
  explicit data_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  std::string text() const {
    std::string text = config_type() + sizes_type();
    text += table_->pinned ? "\n// Pinned: no record changes this config.\n" : "\n";
    text += "inline constexpr config configs[] = {\n";
    for (std::size_t i = 0; i < table_->configs.size(); ++i) {
      text += fmt::format("    {},  // {}{}\n", config_value(table_->configs[i].values), i, config_note(i));
    }
    if (has_run_time_members(*schema_)) {
      text +=
          "};\n\n// What is compiled. Run-time members have their default values here.\ninline constexpr config "
          "variants[] = {\n";
      for (const fields& each : table_variants(*table_).distinct) text += fmt::format("    {},\n", config_value(each));
    }
    std::string groups;
    std::string entries;
    std::size_t count = 0;
    for (const device_table& each : table_->devices) {
      groups += fmt::format("    {{{}, {}, {}{}}},\n", each.device.arch, cpp_literal(each.device.name),
                            each.entries.size(), group_marks(each));
      entries += fmt::format("    // {}{}.\n", printable(device_text(each.device)),
                             each.cache.empty() ? "" : ", " + printable(each.cache) + " cache");
      for (const table_entry& entry : each.entries) entries += entry_line(entry);
      count += each.entries.size();
    }
    text += fmt::format("}};\n\n// Each row is {{{}}}, a config and its shared bytes. Intervals are 95%.\n",
                        printable(joined(schema_->sizes, ", ")));
    text += array_text(fmt::format("::warptune_table_4::entry<{}>", schema_->sizes.size()), "entries", count, entries);
    return text + "\n" + array_text("::warptune_table_4::group", "groups", table_->devices.size(), groups);
  }

 private:
  static std::string group_marks(const device_table& device) {
    if (is_known_by_name(device))
      return fmt::format(", /*estimated=*/{}, {}", device.estimated, target_text(device.kind));
    return device.estimated ? ", /*estimated=*/true" : "";
  }

  std::string sizes_type() const {
    std::string members;
    for (const std::string& size : schema_->sizes)
      members += fmt::format(" ::warptune_table_4::size {} = {{}};", identifier(size));
    return fmt::format("struct sizes {{{} }};\n", members);
  }

  std::string config_note(std::size_t index) const {
    const table_config& each = table_->configs[index];
    std::string note = index == 0 && !table_->pinned ? ": the default" : "";
    if (std::ranges::count(table_->fallbacks, index) > 0) note += ": a fallback";
    if (each.validated) note += (note.empty() ? ": " : ", ") + validation_text(*each.validated);
    if (!each.fault.empty()) note += printable(fmt::format(" (FAULT: {})", each.fault));
    return each.only_on.empty() ? note : fmt::format("{}: only on sm_{}", note, fmt::join(each.only_on, ", sm_"));
  }

  static const char* member_type(const schema_parameter& parameter) {
    const auto any = [&](auto test) { return std::any_of(parameter.values.begin(), parameter.values.end(), test); };
    if (!parameter.enum_type.empty()) return "std::string_view";
    if (any([](const scalar& each) { return std::holds_alternative<std::string>(each); })) return "const char*";
    if (any([](const scalar& each) { return std::holds_alternative<double>(each); })) return "double";
    if (!any([](const scalar& each) { return !std::holds_alternative<bool>(each); })) return "bool";
    const auto wide = [](const scalar& each) {
      return each > scalar(std::int64_t{INT32_MAX}) || each < scalar(std::int64_t{INT32_MIN});
    };
    return any(wide) ? "std::int64_t" : "int";
  }

  bool defines_config() const { return schema_->config_type.empty(); }

  /// An initialiser list would also recompute each member whose default value depends on a tuned one.
  std::string config_maker() const {
    std::string members;
    std::string assignments;
    for (const schema_parameter& each : schema_->parameters) {
      members += fmt::format(" decltype(::{}::{}) {};", checked_type(schema_->config_type), identifier(each.member),
                             identifier(each.member));
      assignments += fmt::format("  made.{0} = given.{0};\n", identifier(each.member));
    }
    return fmt::format(
        "\n// As in the tuner, a config is the default struct with its tuned members assigned.\n"
        "struct tuned_members {{{} }};\n"
        "constexpr config make_config(const tuned_members& given) {{\n  config made{{}};\n{}  return made;\n}}\n",
        members, assignments);
  }

  std::string config_type() const {
    if (!defines_config())
      return fmt::format("using config = ::{};\n", checked_type(schema_->config_type)) + config_maker();
    std::string text = "struct config {\n";
    for (const schema_parameter& each : schema_->parameters)
      text += fmt::format("  {} {};\n", member_type(each), identifier(each.member));
    return text + "};\n";
  }

  std::string member_value(const schema_parameter& parameter, const scalar& value) const {
    const auto* word = std::get_if<std::string>(&value);
    if (defines_config()) {
      const std::string_view type = member_type(parameter);
      return type == "const char*" || type == "std::string_view" ? cpp_literal(scalar_text(value)) : scalar_text(value);
    }
    if (parameter.enum_type.empty()) return word != nullptr ? cpp_literal(*word) : scalar_text(value);
    // The enum's own name may hold an inline namespace, as CUB's does with its version and the build's architectures.
    const std::string type = fmt::format("decltype(config::{})", identifier(parameter.member));
    return word != nullptr ? fmt::format("{}::{}", type, identifier(*word))
                           : fmt::format("static_cast<{}>({})", type, scalar_text(value));
  }

  std::string config_value(const fields& config) const {
    std::vector<std::string> parts;
    parts.reserve(schema_->parameters.size());
    for (const schema_parameter& each : schema_->parameters) {
      parts.push_back(
          fmt::format(".{} = {}", identifier(each.member), member_value(each, *find_field(config, each.name))));
    }
    const std::string members = "{" + joined(parts, ", ") + "}";
    return defines_config() ? members : "make_config(" + members + ")";
  }

  static std::string entry_line(const table_entry& entry) {
    std::vector<std::string> notes;
    if (entry.chosen.time_ms > 0) notes.push_back(time_text(entry.chosen.time_ms));
    if (entry.baseline.time_ms > 0) {
      notes.push_back(fmt::format("{} against {} for {}", speedup_text(entry.chosen.speedup),
                                  time_text(entry.baseline.time_ms), entry.baseline.name));
    }
    notes.push_back(validation_text(entry.validated));
    if (!entry.marks.empty()) notes.push_back("(" + joined(entry.marks, ", ") + ")");
    return fmt::format("    {{{}, {}, {}}},  // {}\n", number_list(entry.sizes), entry.config,
                       entry.chosen.shared_bytes, printable(joined(notes, "  ")));
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
