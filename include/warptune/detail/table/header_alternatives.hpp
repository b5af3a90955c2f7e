// Writes the config of a kernel with alternatives, which is a std::variant of their structs.
#pragma once

#include <warptune/detail/table/header_struct.hpp>

namespace warptune::detail {

/// What a header calls the tuned members of an alternative.
inline std::string alternative_struct(const std::string& name) { return identifier("alternative_" + name); }

class alternatives_writer {
 public:
  explicit alternatives_writer(const kernel_schema& schema) : schema_(&schema) {
    for (const kernel_schema& each : schema.alternatives) {
      const std::string name = alternative_struct(each.kernel.name());
      if (std::ranges::count(names_, name) > 0) refuse("two alternatives would both be called {} in the header", name);
      names_.push_back(name);
      structs_.emplace_back(each, name + "_");
    }
  }

  std::string types() const {
    std::string text;
    std::vector<std::string> configs;
    std::vector<std::string> literals;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      configs.push_back(config_type(i));
      literals.push_back(cpp_literal(schema_->alternatives[i].kernel.name()));
      text += structs_[i].enum_aliases(configs.back()) + structs_[i].tuned_struct(names_[i]);
    }
    return text + fmt::format(R"(using config = std::variant<{}>;
using tuned_members = std::variant<{}>;
inline constexpr std::string_view alternative_names[] = {{{}}};
)",
                              joined(configs, ", "), joined(names_, ", "), joined(literals, ", "));
  }

  std::string maker() const {
    std::string text;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      text += fmt::format(
          "constexpr config make_alternative([[maybe_unused]] const {}& tuned) {{ {} made{{}};{} return "
          "config(std::in_place_index<{}>, made); }}\n",
          names_[i], config_type(i), structs_[i].assignments(), i);
    }
    const auto make = [](std::size_t i) { return fmt::format("make_alternative(std::get<{}>(tuned))", i); };
    const auto differ = [this](std::size_t i) {
      const std::vector<std::string> tests =
          structs_[i].differences(fmt::format("std::get<{}>(one)", i), fmt::format("std::get<{}>(other)", i));
      if (tests.empty()) return std::string("false");
      return joined(tests, " || ");
    };
    return text + fmt::format(R"(constexpr config make_config(const tuned_members& tuned) {{
{}}}
constexpr bool differ(const config& one, const config& other) {{
  if (one.index() != other.index()) return true;
{}}}
)",
                              returns("tuned", make), returns("one", differ));
  }

  /// An initialiser of `tuned_members`.
  std::string values(const fields& config) const {
    const std::size_t place = alternative_of(*schema_, config).value();
    return fmt::format("{{{}{}}}", names_[place], structs_[place].values(config));
  }

  /// The statements that return the `result` for the alternative that `variant` holds.
  std::string returns(std::string_view variant, const std::function<std::string(std::size_t)>& result) const {
    std::string text;
    for (std::size_t i = 0; i + 1 < names_.size(); ++i)
      text += fmt::format("  if ({}.index() == {}) return {};\n", variant, i, result(i));
    return text + fmt::format("  return {};\n", result(names_.size() - 1));
  }

  std::string config_type(std::size_t place) const {
    if (structs_[place].defines_config()) return names_[place];
    return structs_[place].users_type();
  }

 private:
  const kernel_schema* schema_;
  std::vector<std::string> names_;
  std::vector<struct_writer> structs_;
};

}  // namespace warptune::detail
