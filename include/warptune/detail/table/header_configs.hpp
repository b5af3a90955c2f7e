// Spells a kernel's configs in C++17, which has no designated initialisers.
#pragma once

#include <warptune/detail/table/header_alternatives.hpp>

namespace warptune::detail {

inline bool has_run_time_members(const kernel_schema& schema) {
  return std::ranges::any_of(schema.parameters, &parameter::is_run_time) ||
         std::ranges::any_of(schema.alternatives, has_run_time_members);
}

inline fields in_order_of(const kernel_schema& schema, const fields& config) {
  fields ordered;
  for (const parameter& each : schema.parameters)
    ordered.push_back({.name = each.name, .value = *find_field(config, each.name)});
  return ordered;
}

inline fields variant_of(const kernel_schema& schema, const fields& config) {
  const kernel_schema& own = struct_of(schema, config);
  fields variant = variant_of(own.parameters, in_order_of(own, config), in_order_of(own, own.default_config));
  if (schema.alternatives.empty()) return variant;
  return with_alternative(own.kernel.name(), variant);
}

/// What the configs of a table are compiled as: each with the default values of its run-time members.
struct table_variants {
  std::vector<fields> distinct;
  std::vector<std::size_t> of_config;

  explicit table_variants(const kernel_table& table) {
    for (const table_config& each : table.configs) {
      fields variant = variant_of(table.schema, each.values);
      const auto found = std::ranges::find(distinct, fields_key(variant), fields_key);
      of_config.push_back(static_cast<std::size_t>(found - distinct.begin()));
      if (found == distinct.end()) distinct.push_back(std::move(variant));
    }
  }
};

class config_writer {
 public:
  explicit config_writer(const kernel_schema& schema) : struct_(schema) {
    if (!schema.alternatives.empty()) alternatives_.emplace(schema);
  }

  /// The type that has the tuned members and no others.
  std::string_view tuned_type() const {
    if (struct_.defines_config() && !alternatives_) return "config";
    return "tuned_members";
  }

  std::string types() const {
    if (alternatives_) return alternatives_->types();
    if (struct_.defines_config()) return struct_.tuned_struct(tuned_type());
    return fmt::format("using config = {};\n{}{}", struct_.users_type(), struct_.enum_aliases("config"),
                       struct_.tuned_struct(tuned_type()));
  }

  std::string maker() const {
    if (alternatives_) return alternatives_->maker();
    if (struct_.defines_config()) return "";
    return fmt::format(
        "constexpr config make_config(const tuned_members& tuned) {{ config made{{}};{} return made; }}\n",
        struct_.assignments());
  }

  /// The test that two expressions of the type `config` differ in their alternative or in a tuned member.
  std::string differ(std::string_view a, std::string_view b) const {
    if (alternatives_) return fmt::format("differ({}, {})", a, b);
    return joined(struct_.differences(a, b), " || ");
  }

  /// Rows and bounds name a config by its values, so that they stay as they are when other configs come and go.
  std::string finder() const {
    return fmt::format(R"(constexpr int place_of(const {}& tuned) {{
  int place = 0;
  while ({}) ++place;
  return place;
}}
)",
                       tuned_type(), differ("configs[place]", alternatives_ ? "make_config(tuned)" : "tuned"));
  }

  /// An initialiser of the `tuned_type`.
  std::string tuned_values(const fields& config) const {
    if (alternatives_) return alternatives_->values(config);
    return struct_.values(config);
  }

  /// An initialiser of the whole config.
  std::string whole(const fields& config) const {
    if (tuned_type() == "config") return tuned_values(config);
    return "make_config(" + tuned_values(config) + ")";
  }

 private:
  struct_writer struct_;
  std::optional<alternatives_writer> alternatives_;
};

}  // namespace warptune::detail
