// Writes measurements as CSV that csv.hpp reads back.
#pragma once

#include <warptune/detail/formats/csv_columns.hpp>
#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

/// All rows must be of one kernel, or of one family.
inline std::string write_csv(const std::vector<const measurement*>& all) {
  const std::vector<parameter> parameters = parameters_of(all);
  const fields& sizes = all.front()->where.problem;
  std::vector<std::string> cells = {"kernel"};
  const fields& keys = all.front()->where.kernel.keys();
  for (const field& each : keys) cells.push_back("key:" + each.name);
  cells.insert(cells.end(), {"device", "source", "cache"});
  for (const field& each : sizes) cells.push_back("size:" + each.name);
  for (const parameter& each : parameters) {
    const csv_column::kind use = csv_column_named(each.name).use;
    if (use != csv_column::kind::parameter && use != csv_column::kind::unit)
      refuse("CSV cannot have a parameter called '{}'; export as t4", each.name);
    cells.push_back(each.name);
  }
  cells.insert(cells.end(), {"time_ms", "status"});
  std::string text = csv_row(cells);
  for (const measurement* each : all) {
    const context& where = each->where;
    cells = {where.kernel.name()};
    for (const field& key : keys) cells.push_back(scalar_text(*find_field(where.kernel.keys(), key.name)));
    cells.insert(cells.end(), {where.device.name, std::string(name_of(where.source)), where.how.mode()});
    for (const field& size : sizes) {
      const scalar* value = find_field(where.problem, size.name);
      if (value == nullptr)
        refuse("the problems do not all have the size '{}'; choose some with --device or --size", size.name);
      cells.push_back(scalar_text(*value));
    }
    for (const parameter& declared : parameters) {
      const scalar* value = find_field(each->config, declared.name);
      cells.push_back(value != nullptr ? scalar_text(*value) : "");
    }
    cells.insert(cells.end(), {each->result.timed() ? fmt::format("{}", each->result.time_ms()) : "",
                               std::string(name_of(each->result.state))});
    text += csv_row(cells);
  }
  return text;
}

}  // namespace warptune::detail
