// What a table's search asks of a device: visits to a few sizes at a time.
#pragma once

#include <functional>
#include <map>

#include <warptune/detail/schedule/problem_search.hpp>
#include <warptune/detail/search/choose.hpp>
#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// How many problems one run of the pipeline searches together, where they can share compilers or devices.
inline constexpr std::size_t problems_together = 4;

/// What a visit is to measure at one size.
struct size_task {
  std::size_t size = 0;  // its place among the table's
  std::vector<row> configs = {};
  std::uint64_t strategy_budget = 0;        // how many more configs a strategy chooses
  std::map<row, double> predicted_ms = {};  // the times that the family predicts here for the configs that it knows

  void apply_to(problem_search& search) const {
    for (const row& each : configs) {
      const std::optional<point> at = search.point_of(each);
      if (at && !search.driver().charged(*at)) search.add_initial(each);
    }
    for (const auto& [config, time_ms] : predicted_ms) search.tell_predicted(config, time_ms);
    search.driver().allow(strategy_budget);
  }

  /// Adapts the user's request to this task. The budget is left open, since `apply_to` sets it. So "auto", which would
  /// choose by the budget, is resolved here.
  search_request adapted(search_request request) const {
    request.budget = UINT32_MAX;
    if (strategy_budget == 0) request.strategy = "exhaustive";
    if (lowered(request.strategy) == "auto") request.strategy = "model";
    return request;
  }
};

/// Sizes that one run of the pipeline searches together.
struct table_visit {
  std::vector<size_task> tasks = {};
  std::size_t most_variants = 0;  // how many new variants the tasks' strategies may ask for together
};

/// A device with its records, or a replay of one. If a task's config is not valid at its size, `measure` has to add it
/// to `known` as pruned, or the search would ask for it again.
struct table_device {
  std::function<const std::map<row, outcome>&(std::size_t size)> known;
  std::function<void(const table_visit&)> measure;
  std::function<bool(const std::vector<size_task>&)> fit_together;
  std::function<bool()> over = [] { return false; };  // the time is up, or the user has interrupted
  std::function<row(const row&)> variant_of = [](const row& config) { return config; };
  /// The configs that a size's first visit measures on top of its task, such as the default one.
  std::function<std::vector<row>(std::size_t size)> initial_configs = [](std::size_t) { return std::vector<row>{}; };
};

}  // namespace warptune::detail
