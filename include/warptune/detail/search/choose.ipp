// The functions of choose.hpp.
#pragma once

#include <warptune/detail/search/choose.hpp>
#include <warptune/detail/search/genetic.hpp>
#include <warptune/detail/search/local.hpp>
#include <warptune/detail/search/model.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

void check_strategy_name(const std::string& name, const std::vector<named_strategy>& own) {
  std::vector<std::string> names = {"auto", "model", "exhaustive", "random", "local", "genetic"};
  for (const named_strategy& each : own) names.push_back(each.name);
  if (std::none_of(names.begin(), names.end(), [&](const std::string& each) { return lowered(each) == lowered(name); }))
    refuse("there is no strategy '{}'; choose {}", printable(name), joined(names, ", "));
}

chosen_strategy choose_strategy(const search_request& request, const search_space& space, std::uint64_t seed,
                                const std::function<search_context()>& context) {
  check_strategy_name(request.strategy, request.own);
  std::string name = lowered(request.strategy);
  const std::uint64_t unlimited = request.budget > 0 ? request.budget : UINT64_MAX;
  const std::uint64_t limited = request.budget > 0 || request.timed ? unlimited : default_budget;
  for (const named_strategy& each : request.own) {
    if (lowered(each.name) == name) return {each.make(context()), limited, true};
  }
  // Against a clock even a small space is better searched in a good order.
  if (name == "auto")
    name = !request.timed && std::max(space.size(), request.whole_size) <=
                                 (request.budget > 0 ? request.budget : request.most_swept)
               ? "exhaustive"
               : "model";
  if (name == "exhaustive") return {std::make_unique<sweep>(space, seed), unlimited, false};
  if (name == "random") return {std::make_unique<sweep>(space, seed), limited, false};
  if (name == "model") {
    auto model = std::make_unique<model_search>(context());
    priced_strategy* priced = model.get();
    return {std::move(model), limited, true, priced};
  }
  if (name == "local") return {std::make_unique<local_search>(context()), limited, true};
  return {std::make_unique<genetic_search>(context()), limited, true};
}

}  // namespace warptune::detail
