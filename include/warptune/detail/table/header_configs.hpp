// Spells a kernel's configs in C++17, which has no designated initialisers.
#pragma once

#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

inline bool has_run_time_members(const kernel_schema& schema) {
  return std::ranges::any_of(schema.parameters, &parameter::is_run_time);
}

inline fields in_order_of(const kernel_schema& schema, const fields& config) {
  fields ordered;
  for (const parameter& each : schema.parameters) ordered.push_back({each.name, *find_field(config, each.name)});
  return ordered;
}

/// What the configs of a table are compiled as: each with the default values of its run-time members.
struct table_variants {
  std::vector<fields> distinct;
  std::vector<std::size_t> of_config;

  explicit table_variants(const kernel_table& table) {
    const fields default_config = in_order_of(table.schema, table.schema.default_config);
    for (const table_config& each : table.configs) {
      fields variant = variant_of(table.schema.parameters, in_order_of(table.schema, each.values), default_config);
      const auto found = std::ranges::find(distinct, fields_key(variant), fields_key);
      of_config.push_back(static_cast<std::size_t>(found - distinct.begin()));
      if (found == distinct.end()) distinct.push_back(std::move(variant));
    }
  }
};

class config_writer {
 public:
  explicit config_writer(const kernel_schema& schema) : schema_(&schema) {}

  /// The struct that has the tuned members and no others.
  std::string_view tuned_type() const { return defines_config() ? "config" : "tuned_members"; }

  std::string types() const {
    std::string members;
    std::string enums;
    for (const parameter& each : schema_->parameters) {
      const std::string name = identifier(each.member);
      if (defines_config()) {
        members += fmt::format(" {} {};", member_type(each), name);
        continue;
      }
      members += fmt::format(" decltype(::{0}::{1}) {1};", checked_type(schema_->config_type), name);
      // The enum's own name may hold an inline namespace, as CUB's does with its version and the build's architectures.
      if (!each.enum_type.empty()) enums += fmt::format("using {} = decltype(config::{});\n", enum_alias(each), name);
    }
    std::string tuned = fmt::format("struct {} {{{} }};\n", tuned_type(), members);
    if (defines_config()) return tuned;
    return fmt::format("using config = ::{};\n{}{}", checked_type(schema_->config_type), enums, tuned);
  }

  /// An initialiser list would depend on the order of the user's members, and would recompute each member whose default
  /// value depends on a tuned one.
  std::string maker() const {
    if (defines_config()) return "";
    std::string assignments;
    for (const parameter& each : schema_->parameters)
      assignments += fmt::format(" made.{0} = tuned.{0};", identifier(each.member));
    return fmt::format(
        "constexpr config make_config(const tuned_members& tuned) {{ config made{{}};{} return made; }}\n",
        assignments);
  }

  /// Rows and bounds name a config by its values, so that they stay as they are when other configs come and go.
  std::string finder() const {
    std::vector<std::string> differences;
    for (const parameter& each : schema_->parameters) {
      const bool is_pointer = defines_config() && member_type(each) == "const char*";
      const std::string name = identifier(each.member);
      differences.push_back(is_pointer ? fmt::format("std::string_view(configs[place].{0}) != tuned.{0}", name)
                                       : fmt::format("configs[place].{0} != tuned.{0}", name));
    }
    return fmt::format(R"(constexpr int place_of(const {}& tuned) {{
  int place = 0;
  while ({}) ++place;
  return place;
}}
)",
                       tuned_type(), joined(differences, " || "));
  }

  /// An initialiser of the `tuned_type`.
  std::string tuned_values(const fields& config) const {
    std::vector<std::string> parts;
    parts.reserve(schema_->parameters.size());
    for (const parameter& each : schema_->parameters)
      parts.push_back(
          fmt::format("/*{}=*/{}", identifier(each.name), member_value(each, *find_field(config, each.name))));
    return "{" + joined(parts, ", ") + "}";
  }

  /// An initialiser of the whole struct.
  std::string whole(const fields& config) const {
    return defines_config() ? tuned_values(config) : "make_config(" + tuned_values(config) + ")";
  }

  /// In a struct that the header defines.
  static std::string_view member_type(const parameter& declared) {
    const auto any = [&](auto test) { return std::any_of(declared.values.begin(), declared.values.end(), test); };
    if (!declared.enum_type.empty()) return "std::string_view";
    if (any([](const scalar& each) { return std::holds_alternative<std::string>(each); })) return "const char*";
    if (any([](const scalar& each) { return std::holds_alternative<double>(each); })) return "double";
    if (!any([](const scalar& each) { return !std::holds_alternative<bool>(each); })) return "bool";
    const auto wide = [](const scalar& each) {
      return each > scalar(std::int64_t{INT32_MAX}) || each < scalar(std::int64_t{INT32_MIN});
    };
    return any(wide) ? "std::int64_t" : "int";
  }

 private:
  bool defines_config() const { return schema_->config_type.empty(); }

  static std::string enum_alias(const parameter& declared) { return identifier(declared.member + "_enum"); }

  std::string member_value(const parameter& declared, const scalar& value) const {
    const auto* word = std::get_if<std::string>(&value);
    if (defines_config()) {
      const std::string_view type = member_type(declared);
      return type == "const char*" || type == "std::string_view" ? cpp_literal(scalar_text(value)) : scalar_text(value);
    }
    if (declared.enum_type.empty()) return word != nullptr ? cpp_literal(*word) : scalar_text(value);
    if (word != nullptr) return fmt::format("{}::{}", enum_alias(declared), identifier(*word));
    return fmt::format("static_cast<{}>({})", enum_alias(declared), scalar_text(value));
  }

  const kernel_schema* schema_;
};

}  // namespace warptune::detail
