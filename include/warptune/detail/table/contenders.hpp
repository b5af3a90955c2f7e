// Chooses each size's config among its finalists, so that few configs serve all sizes.
#pragma once

#include <warptune/detail/table/consolidate.hpp>
#include <warptune/detail/table/current_configs.hpp>

namespace warptune::detail {

inline const contender* find_contender(const std::vector<contender>& all, const std::string& config_key) {
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const contender& each) { return fields_key(each.config) == config_key; });
  if (found == all.end()) return nullptr;
  return &*found;
}

/// A finalist's time over the winner's. It is above 1 for any but the winner, and infinite if it is not known.
inline double slowdown_of(const contender* finalist, const contender& best) {
  if (finalist == &best) return 1;
  if (finalist == nullptr || best.time_ms <= 0) return infinity;
  return std::max(1 + 1e-9, finalist->time_ms / best.time_ms);
}

/// Gives each size its config. Only winners may serve other sizes, so that a challenger which merely tied never enters
/// the table.
inline std::vector<const contender*> choose_contenders(const std::vector<winner>& winners,
                                                       const declared_sizes& declared, double tolerance) {
  std::vector<std::string> winning_keys;
  for (const winner& each : winners) {
    const std::string key = fields_key(each.contenders.front().config);
    if (std::find(winning_keys.begin(), winning_keys.end(), key) == winning_keys.end()) winning_keys.push_back(key);
  }
  std::vector<cover_problem> problems;
  for (const winner& each : winners) {
    cover_problem& problem =
        problems.emplace_back(cover_problem{.weight = declared.weight_of(each.where.problem), .slowdown = {}});
    const contender& best = each.contenders.front();
    for (const std::string& key : winning_keys)
      problem.slowdown.push_back(slowdown_of(find_contender(each.contenders, key), best));
  }
  const consolidation cover(problems, tolerance);
  std::vector<const contender*> chosen;
  chosen.reserve(winners.size());
  for (std::size_t i = 0; i < winners.size(); ++i)
    chosen.push_back(find_contender(winners[i].contenders, winning_keys[cover.config_for(i)]));
  return chosen;
}

/// Whether a confirming run had this contender as the heuristic's config, and not just as one more finalist.
inline bool was_heuristics(const contender* config, const baseline_time& first_baseline) {
  return config != nullptr && first_baseline.name == heuristic_title && config->time_ms == first_baseline.time_ms;
}

inline bool was_heuristics(const decision& made, const std::string& config_key) {
  return !made.baselines.empty() && was_heuristics(find_contender(made.contenders, config_key), made.baselines.front());
}

}  // namespace warptune::detail
