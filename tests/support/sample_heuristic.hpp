// Records of a kernel whose heuristic has been beaten at one of its tuned sizes.
#pragma once

#include "sample_records.hpp"

/// The first block size is the winner, and the last the heuristic's.
inline decision decision_beside(const context& where, const std::vector<std::pair<std::int64_t, double>>& times) {
  decision made = sample_decision(where, times);
  made.baselines = {{std::string(heuristic_title), times.back().second}};
  return made;
}

/// On an A100, my::choose gives 64 at n=100, which is best there. At n=10,000 it gives 256, and 512 is twice as fast.
inline record_set records_with_heuristic() {
  kernel_schema schema = sample_schema();
  schema.config_type = "my::config";
  schema.problems.pop_back();
  schema.heuristic = schema_heuristic{.function = "my::choose",
                                      .include = "choose.hpp",
                                      .configs = {{block_of(64)}, {block_of(256)}},
                                      .choices = {{{80, {100}}, 0}, {{80, {10'000}}, 1}}};
  return {.schemas = {schema},
          .measurements = {},
          .decisions = {decision_beside(sample_context(100), {{64, 1}}),
                        decision_beside(sample_context(10'000), {{512, 4}, {256, 8}})}};
}
