// Spells the tuned members of one config struct.
#pragma once

#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

class struct_writer {
 public:
  /// `prefix` keeps the names of one alternative apart from another's.
  explicit struct_writer(const kernel_schema& schema, std::string prefix = "")
      : schema_(&schema), prefix_(std::move(prefix)) {}

  /// Whether the header cannot name the user's struct, and so has its like.
  bool defines_config() const { return schema_->config_type.empty(); }
  std::string users_type() const { return "::" + checked_type(schema_->config_type); }

  /// A struct called `name` that has the tuned members and no others.
  std::string tuned_struct(std::string_view name) const {
    std::string members;
    for (const parameter& each : schema_->parameters) {
      if (defines_config()) {
        members += fmt::format(" {} {};", member_type(each), identifier(each.member));
      } else {
        members += fmt::format(" decltype({0}::{1}) {1};", users_type(), identifier(each.member));
      }
    }
    return fmt::format("struct {} {{{} }};\n", name, members);
  }

  /// An enum's own name may hold an inline namespace, as CUB's does with its version and the build's architectures.
  std::string enum_aliases(std::string_view type) const {
    std::string text;
    for (const parameter& each : schema_->parameters) {
      if (!defines_config() && !each.enum_type.empty())
        text += fmt::format("using {} = decltype({}::{});\n", enum_alias(each), type, identifier(each.member));
    }
    return text;
  }

  /// From `tuned` to `made`. An initialiser list would depend on the order of the user's members, and would recompute
  /// each member whose default value depends on a tuned one.
  std::string assignments() const {
    std::string text;
    for (const parameter& each : schema_->parameters)
      text += fmt::format(" made.{0} = tuned.{0};", identifier(each.member));
    return text;
  }

  /// For each tuned member, the test that it differs between `a` and `b`.
  std::vector<std::string> differences(std::string_view a, std::string_view b) const {
    std::vector<std::string> tests;
    for (const parameter& each : schema_->parameters) {
      const std::string name = identifier(each.member);
      if (defines_config() && member_type(each) == "const char*") {
        tests.push_back(fmt::format("std::string_view({0}.{2}) != {1}.{2}", a, b, name));
      } else {
        tests.push_back(fmt::format("{0}.{2} != {1}.{2}", a, b, name));
      }
    }
    return tests;
  }

  /// An initialiser of the `tuned_struct`.
  std::string values(const fields& config) const {
    std::vector<std::string> parts;
    parts.reserve(schema_->parameters.size());
    for (const parameter& each : schema_->parameters)
      parts.push_back(
          fmt::format("/*{}=*/{}", identifier(each.name), member_value(each, *find_field(config, each.name))));
    return "{" + joined(parts, ", ") + "}";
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
    if (any(wide)) return "std::int64_t";
    return "int";
  }

 private:
  std::string enum_alias(const parameter& declared) const { return identifier(prefix_ + declared.member + "_enum"); }

  std::string member_value(const parameter& declared, const scalar& value) const {
    const auto* word = std::get_if<std::string>(&value);
    if (defines_config()) {
      const std::string_view type = member_type(declared);
      if (type == "const char*" || type == "std::string_view") return cpp_literal(scalar_text(value));
      return scalar_text(value);
    }
    if (declared.enum_type.empty() && word != nullptr) return cpp_literal(*word);
    if (declared.enum_type.empty()) return scalar_text(value);
    if (word != nullptr) return fmt::format("{}::{}", enum_alias(declared), identifier(*word));
    return fmt::format("static_cast<{}>({})", enum_alias(declared), scalar_text(value));
  }

  const kernel_schema* schema_;
  std::string prefix_;
};

}  // namespace warptune::detail
