// The options that the commands about benchmarks share.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/report/verdict_views.hpp>

namespace warptune::detail {

inline const option format_option = {"format", "FORMAT", "table, markdown, csv or json (default: table)"};
inline const option budgets_option = {"budgets", "FILE", "Hold the results to these performance budgets"};
inline const option change_option = {"min-change", "PERCENT", "The smallest slow-down that matters (default: 5)"};
inline const option calls_option = {"calls", "PATTERN=N",
                                    "How often a kernel or a result is called (default: its weight); may repeat"};

inline table_format read_format(const arguments& given) {
  const table_format format = parse_table_format(given.text("format", "table"));
  return given.on("json") ? table_format::data : format;
}

/// Prints only the form that is asked for, and makes no other.
template <class Value, class Text>
void answer_in(const arguments& given, Value value, Text text) {
  const table_format format = read_format(given);
  const json made = format == table_format::data ? value() : json();
  given.answer(made, given.on("json") ? "" : format == table_format::data ? json_text(made, 2) + '\n' : text(format));
}

inline gate_options read_gate_options(const arguments& given) {
  return {read_budgets(given.has("budgets") ? given.required("budgets") : ""),
          given.percent("min-change", 100 * change_rules::default_least) / 100, given.on("across-devices")};
}

}  // namespace warptune::detail
