// Writes a family's `member_at`, through which every call reaches the table of one member.
#pragma once

#include <warptune/detail/support/csv.hpp>
#include <warptune/detail/table/header_members.hpp>

namespace warptune::detail {

/// What `member<Keys...>` offers of a table, one line each. `{0}` is the table's namespace.
inline constexpr std::string_view table_calls[] = {
    "using config = {0}::config;",
    "using table_sizes = {0}::sizes;",
    "static constexpr auto lookup(const device& on, const table_sizes& at) {{ return {0}::lookup(on, at); }}",
    "template <class... Function> static constexpr decltype(auto) dispatch(const device& on, const table_sizes& at, "
    "Function&... functions) {{ return {0}::dispatch(on, at, functions...); }}",
};

class member_calls_writer {
 public:
  explicit member_calls_writer(const family_layout& family) : family_(&family), schema_(&family.schema()) {}

  std::string text() const {
    std::string text = type_names() + keyed_valid() + captured() + "template <tables> struct calls_of;\n";
    for (const named_table& each : family_->tables()) {
      text += fmt::format("template <> struct calls_of<tables::{}> {{\n", each.name);
      for (const std::string_view line : table_calls) text += "  " + fmt::format(fmt::runtime(line), each.name) + "\n";
      text += member_constants(each.table, each.name) + "};\n";
    }
    return text + fmt::format(R"(template <std::size_t Place> struct member_at : calls_of<members[Place].table> {{
  using table = calls_of<members[Place].table>;
{valid}  static constexpr typename table::table_sizes asked_at([[maybe_unused]] const sizes& at) {{
{capture}{sizes}  }}
  static constexpr auto lookup(const device& on, const sizes& at = {{}}) {{
    auto found = table::lookup(on, asked_at(at));
    constexpr bool is_borrowed = members[Place].is_borrowed;
    if (is_borrowed && found.matched <= level::generation) found.matched = level::borrowed;
    return found;
  }}
  template <class... Function>
  static constexpr decltype(auto) dispatch(const device& on, const sizes& at, Function&&... functions) {{
    return table::dispatch(on, asked_at(at), functions...);
  }}
}};
)",
                              fmt::arg("valid", member_valid() + member_heuristic()), fmt::arg("capture", capture()),
                              fmt::arg("sizes", table_sizes()));
  }

 private:
  static bool takes_keys(const named_table& each) { return calls_keyed_valid(each.table.schema); }
  static bool asks_heuristic(const named_table& each) { return has_keyed_heuristic(each.table); }
  bool has_keyed_valid() const { return std::ranges::any_of(family_->tables(), takes_keys); }

  std::string type_names() const {
    std::map<std::string, std::string> types;  // by their names in the records
    for (const placed_member& each : family_->members()) {
      for (const schema_key& key : each.own->schema.keys) {
        if (key.value) continue;
        types.emplace(scalar_text(*find_field(each.own->schema.kernel.keys(), key.name)), global_type(key.type));
      }
    }
    if (types.empty()) return "";
    std::vector<std::string> spellings;
    std::string names;
    for (const auto& [name, spelling] : types) {
      spellings.push_back(spelling);
      names += cpp_literal(name) + ", ";
    }
    return fmt::format(R"(using key_types = warptune_table_6::key_types<{}>;
inline constexpr std::string_view type_names[] = {{{}""}};
template <class Type> inline constexpr std::string_view name_of = type_names[key_types::place_of<Type>()];
)",
                       joined(spellings, ", "), names);
  }

  /// A table gets it as a pointer, so that it is instantiated only for the members that the application uses.
  std::string keyed_valid() const {
    if (!has_keyed_valid()) return "";
    const std::string parameters = key_list(family_->keys(), &header_key::template_parameter);
    const std::string arguments = key_list(family_->keys(), &header_key::argument);
    std::string text = fmt::format(
        R"(// Calls valid() with the types that it names, or else with 64-bit sizes. It is found beside the config's struct.
template <class> void valid();
template <{0}, class Config, class... Size, class = decltype(valid<{1}>(std::declval<const Config&>(), {{Size{{}}}}...))>
constexpr auto is_valid(int, const Config& c, Size... at) -> decltype(valid<{1}>(c, at...)) {{ return valid<{1}>(c, at...); }}
template <{0}, class Config, class... Size>
constexpr bool is_valid(long, const Config& c, Size... at) {{ return valid<{1}>(c, at.value...); }}
)",
        parameters, arguments);
    if (!schema_->alternatives.empty()) text += fmt::format(keyed_alternatives_valid_code, parameters, arguments);
    return text;
  }

  /// The template arguments of the member at `Place`.
  std::string own_keys() const {
    return key_list(family_->keys(), [](const header_key& each) {
      std::string value = "members[Place].key." + each.member();
      if (!each.is_type()) return value;
      return fmt::format("key_types::at<warptune_table_6::place_among(type_names, {})>", value);
    });
  }

  std::string member_heuristic() const {
    const auto asking = std::ranges::find_if(family_->tables(), asks_heuristic);
    if (asking == family_->tables().end()) return "";
    return fmt::format(
        R"(  static constexpr typename table::config heuristic_for_keys(int arch, [[maybe_unused]] const typename table::table_sizes& at) {{
    return typename table::config({});
  }}
)",
        heuristic_call(asking->table.schema, "<" + own_keys() + ">"));
  }

  std::string member_valid() const {
    if (!has_keyed_valid()) return "";
    const auto has_sizes_in_valid = [](const placed_member& each) {
      return each.own->schema.valid_takes_keys && each.own->schema.valid_sizes > 0;
    };
    return fmt::format(
        R"(  static constexpr bool valid_for_keys(const typename table::config& c, [[maybe_unused]] const typename table::table_sizes& at) {{
    return is_valid<{}>(0, c{});
  }}
)",
        own_keys(), std::ranges::any_of(family_->members(), has_sizes_in_valid) ? size_arguments(*schema_) : "");
  }

  /// The statement that gives the member's own `function` to those tables that need it.
  std::string function_assignment(std::string_view function, bool (*needs)(const named_table&)) const {
    std::vector<std::string> tests;
    for (const named_table& each : family_->tables()) {
      if (needs(each)) tests.push_back("members[Place].table == tables::" + each.name);
    }
    if (tests.empty()) return "";
    std::string condition;
    const bool is_for_all = tests.size() == family_->tables().size();
    if (!is_for_all) condition = fmt::format("if constexpr ({}) ", joined(tests, " || "));
    return fmt::format("    {0}asked.{1} = &{1};\n", condition, function);
  }

  /// Returns the sizes as the member's table takes them: with those of the member's functions that it calls.
  std::string table_sizes() const {
    const std::string functions =
        function_assignment("valid_for_keys", takes_keys) + function_assignment("heuristic_for_keys", asks_heuristic);
    if (functions.empty()) return fmt::format("    return {};\n", sizes_asked_for(*schema_));
    return fmt::format("    typename table::table_sizes asked{};\n{}    return asked;\n", sizes_asked_for(*schema_),
                       functions);
  }

  /// The cells that start a member's rows. They are in the order of `members`.
  std::string captured() const {
    if (schema_->sizes.empty()) return "";
    std::vector<std::string> rows;
    for (const placed_member& each : family_->members()) {
      std::vector<std::string> cells = {identifier(schema_->kernel.name())};
      for (const header_key& key : family_->keys()) cells.push_back(scalar_text(key.value_in(each.own->schema)));
      const std::string line = csv_row(cells);
      rows.push_back(cpp_literal(line.substr(0, line.size() - 1)));
    }
    return fmt::format(R"(#ifdef WARPTUNE_CAPTURE
{}inline constexpr const char* captured_keys[] = {{
{}}};
template <std::size_t Place> struct captured_member {{ static constexpr const char* name = captured_keys[Place]; }};
#endif
)",
                       captured_struct(*schema_), packed_lines(rows));
  }

  std::string capture() const {
    if (schema_->sizes.empty()) return "";
    return capture_call(*schema_, ", captured_member<Place>");
  }

  const family_layout* family_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
