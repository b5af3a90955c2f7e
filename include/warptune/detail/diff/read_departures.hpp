// Reads a kernel's heuristic back from a generated header, and where a learned table departs from it.
#pragma once

#include <warptune/detail/diff/read_conditions.hpp>
#include <warptune/detail/diff/read_values.hpp>

namespace warptune::detail {

/// The qualified name of the function that is called after `start`. Empty if there is no such call.
inline std::string function_after(header_cursor code, const std::string& start) {
  return code.seek(start + "::") ? joined(code.until("<(").tokens, "") : "";
}

inline size_box box_in(const list_element& list, std::size_t count) {
  return {.least = row_sizes(list[0], count), .most = row_sizes(list[1], count)};
}

/// `rows` is the name of the device's rows.
inline departure_rule departure_rule_in(const header_cursor& code, const std::string& rows,
                                        const std::vector<std::string>& sizes) {
  departure_rule made{.supported = box_in(code.after("supported_" + rows + " {").list(), sizes.size()), .rule = {}};
  header_cursor body = code.after("departs_" + rows).after("const {");
  condition_reader(body, sizes).read_rule(made.rule, [](const list_element& leaf) { return leaf.place_among(2); });
  for (const list_element& each : array_in(code, "overruled_" + rows)) {
    size_row at = row_sizes(each[0], sizes.size());
    if (made.departs_at(at) != (each[1].number(1) == 1)) made.exceptions.push_back(std::move(at));
  }
  return made;
}

}  // namespace warptune::detail
