// Reads the list of a family's members back from a generated header.
#pragma once

#include <warptune/detail/diff/read_values.hpp>
#include <warptune/detail/table/identifiers.hpp>

namespace warptune::detail {

/// A header spells the names of a kernel and of its keys as identifiers.
inline kernel_id as_in_header(const kernel_id& kernel) {
  fields keys = kernel.keys();
  for (field& each : keys) each.name = identifier(each.name);
  return kernel_id(identifier(kernel.name()), std::move(keys));
}

/// The names that a struct declares, from after its opening brace.
inline std::vector<std::string> members_in(header_cursor code) {
  std::vector<std::string> names;
  while (!code.skip("}")) {
    const list_element declaration = code.until("=;");
    if (declaration.tokens.empty()) code.complain("a member was expected");
    const bool is_function_pointer = declaration.tokens.back() == ")";
    if (!is_function_pointer) names.push_back(declaration.tokens.back());
    code = code.after(";");
  }
  return names;
}

struct listed_member {
  kernel_id kernel;
  std::string table;  // its namespace
  bool is_borrowed = false;
  std::size_t line = 0;
};

/// Empty if `code` is that of a kernel without keys.
inline std::vector<listed_member> members_of(const std::string& family, const header_cursor& code) {
  if (!code.has("member_row members[] = {")) return {};
  const std::vector<std::string> keys = members_in(code.after("struct all_keys {"));
  const std::string usual_table = code.after("tables table = tables::").take().text;
  const list_element rows = code.after("member_row members[] = {").list();
  std::vector<listed_member> all;
  for (const list_element& each : rows.elements) {
    if (each[0].elements.size() != keys.size()) refuse("{}: a member needs one value for each key", each.line);
    const bool names_table = each.elements.size() > 1 && !each[1].tokens.empty();
    all.push_back({.kernel = kernel_id(family, config_values(each[0], keys)),
                   .table = names_table ? each[1].tokens.back() : usual_table,
                   .is_borrowed = each.elements.size() > 2,
                   .line = each.line});
  }
  return all;
}

/// Only the summary names it, so its keys are part of its name.
inline kernel_id lender_in_summary(std::string_view header, const kernel_id& borrower) {
  const std::string_view rest = text_after(header, fmt::format("// Borrowed: {} from ", borrower));
  if (rest.empty()) return "another member";
  return kernel_id(std::string(trimmed(rest.substr(0, rest.find('\n')))));
}

}  // namespace warptune::detail
