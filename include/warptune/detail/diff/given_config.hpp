// What a header gives, in the terms that both a header and records can tell: a heuristic stands for its config.
#pragma once

#include <warptune/detail/table/departures.hpp>

namespace warptune::detail {

struct given_config {
  fields values = {};
  std::string heuristic = {};  // the function that gives the config; then there are no values
  fields beaten = {};          // the values serve only where the heuristic gives these; empty if they always do

  bool is_heuristics() const { return !heuristic.empty(); }
  std::string key() const { return fmt::format("{}\n\n{}\n\n{}", fields_key(values), heuristic, fields_key(beaten)); }
};

inline given_config heuristic_of(const kernel_table& table) {
  return {.heuristic = table.schema.heuristic.value().function};
}

/// `found` is a look-up beside a heuristic whose choice is not known.
inline given_config served_by(const kernel_table& table, const looked_up& found) {
  if (found.level == match_level::heuristic) return heuristic_of(table);
  const fields* beaten = beaten_config(table, found);
  return {.values = table.configs[found.config].values, .beaten = beaten != nullptr ? *beaten : fields{}};
}

inline given_config served_at(const kernel_table& table, const device_info& device, const size_row& sizes) {
  return served_by(table, look_up_beside(nullptr, table, device, sizes));
}

/// What follows the values. Empty if the heuristic has no part in the config.
inline std::string heuristic_text(const given_config& config) {
  if (config.is_heuristics()) return fmt::format("{} {}", heuristic_title, config.heuristic);
  return config.beaten.empty() ? "" : fmt::format(" where {} gives {}", heuristic_title, fields_text(config.beaten));
}

inline std::string served_text(const given_config& config) {
  return (config.is_heuristics() ? "" : fields_text(config.values)) + heuristic_text(config);
}

}  // namespace warptune::detail
