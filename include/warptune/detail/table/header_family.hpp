// Writes what an application calls of a family: by template arguments, or by run-time keys.
#pragma once

#include <warptune/detail/table/header_member_calls.hpp>

namespace warptune::detail {

class family_lookup_writer {
 public:
  explicit family_lookup_writer(const family_layout& family) : family_(&family) {
    for (const header_key& each : family.keys()) {
      if (each.is_type()) {
        types_.push_back(each);
      } else {
        values_.push_back(each);
      }
    }
  }

  std::string text() const {
    std::string text;
    for (const named_table& each : family_->tables()) text += in_namespace(each.name, lookup_writer(each.table).text());
    text += fmt::format("\nusing warptune_table_6::device;\nusing warptune_table_6::level;\nstruct sizes {{{} }};\n",
                        size_members(family_->schema()));
    if (!family_->schema().alternatives.empty())
      text += fmt::format("using {}::alternative_names;\n", family_->tables().front().name);
    text += member_calls_writer(*family_).text() + finder();
    if (has_templates()) text += by_template_arguments() + constants();
    if (family_->has_one_config_type()) text += by_all_keys();
    if (has_templates() && !values_.empty()) text += by_values();
    if (family_->has_one_config_type() && !values_.empty() && !types_.empty()) text += lookup_by_values();
    return text;
  }

 private:
  bool has_templates() const { return std::ranges::all_of(family_->keys(), &header_key::is_template_argument); }

  static std::string equal_keys(const std::vector<header_key>& keys) {
    const auto test = [](const header_key& each) {
      return fmt::format("members[place].key.{0} == asked.{0}", each.member());
    };
    return key_list(keys, test, " && ");
  }

  static std::string run_time_value(const header_key& key) {
    if (key.is_type()) return fmt::format("name_of<{}>", key.argument());
    return key.argument();
  }

  /// Values come first, since they are quicker to compare than names.
  std::string finder() const {
    std::vector<header_key> all = values_;
    all.insert(all.end(), types_.begin(), types_.end());
    return fmt::format(R"({}constexpr std::size_t place_of_member(const all_keys& asked) {{
  std::size_t place = 0;
  while (place != std::size(members) && !({})) ++place;
  return place;
}}

/// Whether the family declares this member.
constexpr bool has_member(const all_keys& asked) {{ return place_of_member(asked) != std::size(members); }}
)",
                       keys_struct(), equal_keys(all));
  }

  std::string keys_struct() const {
    if (types_.empty()) return "using keys = all_keys;\n";
    if (values_.empty()) return "";
    return fmt::format("struct keys {{ {} }};\n", key_members(values_));
  }

  std::string by_template_arguments() const {
    return fmt::format(R"(
/// One member, with its `config`, `lookup` and `dispatch`.
template <{parameters}>
using member = member_at<warptune_table_6::declared_member<place_of_member({{{values}}}), std::size(members)>::place>;

/// A member's config for a device and sizes. `matched` is `level::borrowed` if it comes from another member's table.
template <{parameters}>
constexpr auto lookup(const device& on, const sizes& at = {{}}) {{ return member<{arguments}>::lookup(on, at); }}

/// Calls a function with that config as a constant.
template <{parameters}, class... Function>
constexpr decltype(auto) dispatch(const device& on, const sizes& at, Function&&... functions) {{
  return member<{arguments}>::dispatch(on, at, functions...);
}}
)",
                       fmt::arg("parameters", key_list(family_->keys(), &header_key::template_parameter)),
                       fmt::arg("values", key_list(family_->keys(), run_time_value)),
                       fmt::arg("arguments", key_list(family_->keys(), &header_key::argument)));
  }

  std::string constants() const {
    return family_constants(family_->schema(), key_list(family_->keys(), &header_key::template_parameter),
                            key_list(family_->keys(), &header_key::argument));
  }

  /// It is a template only so that it instantiates no member unless it is called.
  std::string by_all_keys() const {
    std::string alias;
    if (!family_->config().is_defined())
      alias = fmt::format("using config = {}::config;\n", family_->tables().front().name);
    return fmt::format(R"(
{}struct member_lookup {{
  template <std::size_t Place> static constexpr auto on_member(const device& on, const sizes& at) {{ return member_at<Place>::lookup(on, at); }}
}};
template <class...> struct all_members {{
  static constexpr std::size_t most = std::size(members);
  static constexpr bool takes(std::size_t) {{ return true; }}
}};
/// The config for keys that are known only at run time. Keys of no member give `level::none`.
template <class... None, std::enable_if_t<sizeof...(None) == 0, int> = 0>
constexpr warptune_table_6::choice<config> lookup(const device& on, const all_keys& asked, const sizes& at{}) {{
  const std::size_t place = place_of_member(asked);
  if (place == std::size(members)) return {{config{{}}, level::none}};
  return warptune_table_6::call_member<member_lookup, all_members<None...>>(place, on, at);
}}
)",
                       alias, default_sizes());
  }

  /// With sizes, `lookup(on, {64})` could be read as keys or as sizes.
  std::string default_sizes() const { return family_->schema().sizes.empty() ? " = {}" : ""; }

  /// Each with a comma after it.
  std::string type_parameters() const {
    return key_list(types_, [](const header_key& each) { return each.template_parameter() + ", "; }, "");
  }

  /// Each with a comma before it.
  std::string type_arguments() const {
    return key_list(types_, [](const header_key& each) { return ", " + each.argument(); }, "");
  }

  std::string selection() const {
    const auto has_type = [](const header_key& each) {
      return fmt::format("members[place].key.{} == {} && ", each.member(), run_time_value(each));
    };
    const auto value = [](const header_key& each) { return "members[place].key." + each.member(); };
    const auto parameter = [](const header_key& each) { return ", " + each.template_parameter(); };
    return fmt::format(R"(
constexpr bool any_keys(const keys&) {{ return true; }}
template <auto Filter{}> struct members_among {{
  static constexpr std::size_t most = std::size(members);
  static constexpr bool takes(std::size_t place) {{ return {}Filter(keys{{{}}}); }}
  static constexpr bool has_keys(std::size_t place, const keys& asked) {{ return {}; }}
}};
)",
                       key_list(types_, parameter, ""), key_list(types_, has_type, ""), key_list(values_, value),
                       equal_keys(values_));
  }

  std::string by_values() const {
    const auto constant = [](const header_key& each) {
      return fmt::format("std::integral_constant<{}, members[Place].key.{}>", each.value_type(), each.member());
    };
    const auto number = [](const header_key& each) {
      return fmt::format("static_cast<std::int64_t>(asked.{})", each.member());
    };
    const std::string refusal =
        fmt::format("warptune: this dispatch has no member of {} with {} =", family_->schema().kernel.name(),
                    key_list(values_, &header_key::member, " "));
    return selection() + fmt::format(R"(struct member_dispatch {{
  template <std::size_t Place, class... Function>
  static constexpr decltype(auto) on_member(const device& on, const sizes& at, Function&... functions) {{
    return member_at<Place>::dispatch(on, at, warptune_table_6::with_keys<Function, {constants}>{{functions}}...);
  }}
}};
/// Dispatches by keys that are known only at run time, and instantiates the members for which `Filter(keys)` holds.
/// A function gets each of those keys as a `std::integral_constant`, after the config's constant.
template <auto Filter, {parameters}class... Function>
constexpr decltype(auto) dispatch_among(const device& on, const keys& asked, const sizes& at, Function&&... functions) {{
  using selection = members_among<Filter{arguments}>;
  const std::size_t place = warptune_table_6::place_asked<selection>(asked);
  if (place == std::size(members)) warptune_table_6::refuse({refusal}, {{{numbers}}});
  return warptune_table_6::call_member<member_dispatch, selection>(place, on, at, functions...);
}}

/// The same among all members that have these types.
template <{parameters}class... Function>
constexpr decltype(auto) dispatch(const device& on, const keys& asked, const sizes& at, Function&&... functions) {{
  return dispatch_among<any_keys{arguments}>(on, asked, at, functions...);
}}
)",
                                     fmt::arg("constants", key_list(values_, constant)),
                                     fmt::arg("parameters", type_parameters()), fmt::arg("arguments", type_arguments()),
                                     fmt::arg("refusal", cpp_literal(refusal)),
                                     fmt::arg("numbers", key_list(values_, number)));
  }

  std::string lookup_by_values() const {
    return fmt::format(R"(
/// The config that such a dispatch would give. Keys of no member give `level::none`.
template <{}>
constexpr warptune_table_6::choice<config> lookup(const device& on, const keys& asked, const sizes& at{}) {{
  using selection = members_among<any_keys{}>;
  const std::size_t place = warptune_table_6::place_asked<selection>(asked);
  if (place == std::size(members)) return {{config{{}}, level::none}};
  return warptune_table_6::call_member<member_lookup, selection>(place, on, at);
}}
)",
                       key_list(types_, &header_key::template_parameter), default_sizes(), type_arguments());
  }

  const family_layout* family_;
  std::vector<header_key> types_;
  std::vector<header_key> values_;
};

}  // namespace warptune::detail
