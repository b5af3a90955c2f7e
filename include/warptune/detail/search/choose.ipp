// The functions of choose.hpp.
#pragma once

#include <warptune/detail/search/choose.hpp>
#include <warptune/detail/search/genetic.hpp>
#include <warptune/detail/search/local.hpp>
#include <warptune/detail/search/model.hpp>
#include <warptune/detail/support/assert.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

void check_strategy_name(const std::string& name, const std::vector<named_strategy>& own) {
  std::vector<std::string> names = {"auto", "model", "exhaustive", "random", "local", "genetic"};
  for (const named_strategy& each : own) names.push_back(each.name);
  if (std::none_of(names.begin(), names.end(), [&](const std::string& each) { return lowered(each) == lowered(name); }))
    refuse("there is no strategy '{}'; choose {}", printable(name), joined(names, ", "));
}

/// What "auto" stands for. Against a clock, even a small space is better searched in a good order.
inline std::string automatic_strategy(const search_request& request, const search_space& space) {
  const std::uint64_t configs = std::max(space.size(), request.whole_size);
  std::uint64_t most_swept = request.most_swept;
  if (request.budget > 0) most_swept = request.budget;
  if (!request.timed && configs <= most_swept) return "exhaustive";
  return "model";
}

/// Without a budget of the user's, only the clock or the end of a sweep stops a search, or else the default budget.
inline std::uint64_t budget_for(const search_request& request, bool is_exhaustive) {
  if (request.budget > 0) return request.budget;
  if (request.timed || is_exhaustive) return UINT64_MAX;
  return default_budget;
}

chosen_strategy choose_strategy(const search_request& request, const search_space& space, std::uint64_t seed,
                                const std::function<search_context()>& context) {
  check_strategy_name(request.strategy, request.own);
  std::string name = lowered(request.strategy);
  const std::uint64_t budget = budget_for(request, /*is_exhaustive=*/false);
  for (const named_strategy& each : request.own) {
    if (lowered(each.name) == name) return {.search = each.make(context()), .budget = budget, .learns = true};
  }
  if (name == "auto") name = automatic_strategy(request, space);
  if (name == "exhaustive" || name == "random") {
    return {.search = std::make_unique<sweep>(space, seed),
            .budget = budget_for(request, name == "exhaustive"),
            .learns = false};
  }
  if (name == "model") {
    auto model = std::make_unique<model_search>(context());
    cost_aware_strategy* cost_aware = model.get();
    return {.search = std::move(model), .budget = budget, .learns = true, .cost_aware = cost_aware};
  }
  if (name == "local") return {.search = std::make_unique<local_search>(context()), .budget = budget, .learns = true};
  WARPTUNE_ASSERT(name == "genetic", "every name that the check accepts has a strategy");
  return {.search = std::make_unique<genetic_search>(context()), .budget = budget, .learns = true};
}

}  // namespace warptune::detail
