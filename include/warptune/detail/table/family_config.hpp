// The one struct that a header defines for all members of a family whose config has no C++ name.
#pragma once

#include <warptune/detail/table/header_configs.hpp>

namespace warptune::detail {

class family_config {
 public:
  /// It defines nothing if a member has a struct of the user's, alternatives, or other parameters than the first.
  family_config(const std::vector<const kernel_table*>& members, std::string qualified_name)
      : name_(std::move(qualified_name)) {
    std::vector<parameter> all = members.front()->schema.parameters;
    for (const kernel_table* each : members) {
      if (!each->schema.alternatives.empty()) return;
      if (!each->schema.config_type.empty() || each->schema.parameters.size() != all.size()) return;
      for (const parameter& own : each->schema.parameters) {
        const auto same = std::ranges::find(all, own.member, &parameter::member);
        if (same == all.end()) return;
        same->values.insert(same->values.end(), own.values.begin(), own.values.end());
      }
    }
    parameters_ = std::move(all);
  }

  bool is_defined() const { return !parameters_.empty(); }

  std::string definition() const {
    if (!is_defined()) return "";
    std::string members;
    for (const parameter& each : parameters_) {
      std::string_view type = struct_writer::member_type(each);
      if (is_text(each)) type = "std::string_view";
      members += fmt::format(" {} {};", type, identifier(each.member));
    }
    return fmt::format("struct config {{{} }};\n", members);
  }

  /// Makes a member's table use the struct as it would use one of the user's.
  void apply_to(kernel_table& table) const {
    if (!is_defined()) return;
    table.schema.config_type = name_;
    table.schema.valid_sizes = -1;
    table.schema.shape.clear();
    for (parameter& each : table.schema.parameters) {
      each.enum_type.clear();
      if (!is_text(*std::ranges::find(parameters_, each.member, &parameter::member))) continue;
      make_text(table.schema.default_config, each.name);
      for (table_config& config : table.configs) make_text(config.values, each.name);
    }
  }

 private:
  static bool is_text(const parameter& declared) {
    const std::string_view type = struct_writer::member_type(declared);
    return type == "const char*" || type == "std::string_view";
  }

  static void make_text(fields& config, const std::string& name) {
    for (field& each : config) {
      if (each.name == name) each.value = scalar_text(each.value);
    }
  }

  std::string name_;
  std::vector<parameter> parameters_;
};

}  // namespace warptune::detail
