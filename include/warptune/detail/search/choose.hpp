// The strategies by name, and how far each goes when the user sets no limit.
#pragma once

#include <warptune/detail/search/genetic.hpp>
#include <warptune/detail/search/local.hpp>
#include <warptune/detail/search/model.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

inline constexpr std::uint64_t default_budget = 100;

struct search_request {
  std::string strategy = "auto";
  std::uint64_t budget = 0;  // 0 sets none
  bool timed = false;
  std::uint64_t most_swept = 128;  // "auto" sweeps a space of up to this many configs, if it has no limit
  std::vector<named_strategy> own = {};
  std::uint64_t whole_size = 0;  // of the space, where only a shard of it is searched
};

struct chosen_strategy {
  std::unique_ptr<strategy> search;
  std::uint64_t budget;
  bool learns;  // else it loses nothing by being asked far ahead
};

inline void check_strategy_name(const std::string& name, const std::vector<named_strategy>& own) {
  std::vector<std::string> names = {"auto", "model", "exhaustive", "random", "local", "genetic"};
  for (const named_strategy& each : own) names.push_back(each.name);
  if (std::none_of(names.begin(), names.end(), [&](const std::string& each) { return lowered(each) == lowered(name); }))
    refuse("there is no strategy '{}'; choose {}", printable(name), joined(names, ", "));
}

/// `context` is called only by a strategy that learns, since gathering priors takes time.
inline chosen_strategy choose_strategy(const search_request& request, const search_space& space, std::uint64_t seed,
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
  if (name == "model") return {std::make_unique<model_search>(context()), limited, true};
  if (name == "local") return {std::make_unique<local_search>(context()), limited, true};
  return {std::make_unique<genetic_search>(context()), limited, true};
}

}  // namespace warptune::detail
