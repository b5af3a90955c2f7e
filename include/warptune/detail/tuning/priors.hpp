// Turns recorded runs into a search's priors.
#pragma once

#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/schedule/problem_search.hpp>
#include <warptune/search/strategy.hpp>

namespace warptune::detail {

inline constexpr std::size_t most_priors = 6;

/// Finds recorded configs in a space. Names match in any letter case, and parameters that the space lacks are passed
/// over.
class config_locator {
 public:
  /// `parameters` are in the order of the space's dimensions. One that a config lacks takes its value in
  /// `default_config`.
  config_locator(const search_space& space, const std::vector<parameter>& parameters,
                 std::optional<point> default_config)
      : space_(&space), default_config_(default_config) {
    for (const parameter& each : parameters) {
      dimensions_.emplace(lowered(each.name), positions_.size());
      std::map<std::string, std::size_t>& own = positions_.emplace_back();
      for (std::size_t i = 0; i < each.values.size(); ++i) own[scalar_key(each.values[i])] = i;
    }
    for (std::size_t d = 0; d < parameters.size(); ++d) dimensions_[parameters[d].name] = d;
  }

  std::optional<point> find(const fields& config) const {
    point made = default_config_.value_or(0);
    std::size_t named = 0;
    const std::optional<std::string> alternative = alternative_in(config);
    for (const field& each : config) {
      auto dimension = dimensions_.find(each.name);
      if (dimension == dimensions_.end()) dimension = dimensions_.find(qualified_parameter(alternative, each.name));
      if (dimension == dimensions_.end()) dimension = dimensions_.find(lowered(each.name));
      if (dimension == dimensions_.end()) continue;
      const auto position = positions_[dimension->second].find(scalar_key(each.value));
      if (position == positions_[dimension->second].end()) return std::nullopt;
      made = space_->moved(made, dimension->second, position->second);
      ++named;
    }
    const bool may_lack_some = default_config_ || (alternative && dimensions_.contains(alternative_field));
    return named == positions_.size() || (may_lack_some && named > 0) ? std::optional(made) : std::nullopt;
  }

  /// Fastest first, so that of several results which fall on one config, the best counts.
  std::vector<observation> observations(const run_results& run) const {
    std::vector<observation> all;
    for (const measurement* each : run) {
      if (const auto config = find(each->config)) all.push_back({*config, each->result.measured_ms});
    }
    std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
      return a.time_ms.value_or(infinity) < b.time_ms.value_or(infinity);
    });
    return all;
  }

 private:
  const search_space* space_;
  std::optional<point> default_config_;
  std::map<std::string, std::size_t> dimensions_;
  std::vector<std::map<std::string, std::size_t>> positions_;
};

/// The runs of a file given as --prior: those of `kernel` and its siblings, or all if it has no kernel of that name.
inline std::vector<run_results> prior_runs(const record_set& records, const kernel_id& kernel) {
  std::vector<run_results> runs = runs_of(records, {.kernel = kernel.name()});
  return runs.empty() ? runs_of(records, {}) : runs;
}

/// The runs most like `where` as priors: near sizes count most, then the same device and architecture.
inline std::vector<std::vector<observation>> nearest_priors(std::vector<run_results> runs, const context& where,
                                                            const config_locator& locator) {
  const auto distance = [&](const run_results& run) {
    const context& other = run.front()->where;
    const int other_device =
        (other.device.name != where.device.name ? 1 : 0) + (other.device.arch != where.device.arch ? 1 : 0);
    return other_device + distance_between(where.key_of_problem(), other.key_of_problem());
  };
  std::reverse(runs.begin(), runs.end());  // of equals, the latest
  std::stable_sort(runs.begin(), runs.end(), [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  std::vector<std::vector<observation>> priors;
  for (std::size_t i = 0; i < runs.size() && priors.size() < most_priors; ++i) {
    std::vector<observation> found = locator.observations(runs[i]);
    if (!found.empty() && found.front().time_ms) priors.push_back(std::move(found));
  }
  return priors;
}

}  // namespace warptune::detail
