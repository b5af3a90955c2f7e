// The strategies by name, and how far each goes when the user sets no limit.
#pragma once

#include <functional>
#include <memory>

#include <warptune/detail/search/cost_aware.hpp>

namespace warptune::detail {

inline constexpr std::uint64_t default_budget = 100;

struct search_request {
  std::string strategy = "auto";
  std::uint64_t budget = 0;        // 0 sets none
  bool timed = false;              // a clock ends the search
  std::uint64_t most_swept = 128;  // "auto" sweeps a space of up to this many configs, if it has no limit
  std::vector<named_strategy> own = {};
  std::uint64_t whole_size = 0;  // of the space, where only a shard of it is searched
};

struct chosen_strategy {
  std::unique_ptr<strategy> search;
  std::uint64_t budget;
  bool learns;                                // it chooses from its results, so it should not be asked far ahead
  cost_aware_strategy* cost_aware = nullptr;  // the same object as `search`, if it is one
};

void check_strategy_name(const std::string& name, const std::vector<named_strategy>& own);

/// `context` is called only by a strategy that learns, since gathering priors takes time.
chosen_strategy choose_strategy(const search_request& request, const search_space& space, std::uint64_t seed,
                                const std::function<search_context()>& context);

}  // namespace warptune::detail
