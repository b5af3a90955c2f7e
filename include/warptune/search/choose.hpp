// The strategies by name.
#pragma once

#include <warptune/search/sweep.hpp>
#include <warptune/support/format.hpp>

namespace warptune::detail {

inline constexpr std::uint64_t usual_budget = 100;

struct chosen_strategy {
  std::unique_ptr<strategy> search;
  std::uint64_t default_budget;  // applies when the user limits neither count nor time
};

inline chosen_strategy choose_strategy(std::string_view given, const search_space& space, std::uint64_t seed) {
  const std::string name = lowered(given);
  if (name == "auto" || name == "exhaustive") return {std::make_unique<sweep>(space, seed), UINT64_MAX};
  if (name == "random") return {std::make_unique<sweep>(space, seed), usual_budget};
  refuse("there is no strategy '{}'; choose auto, exhaustive or random", given);
}

}  // namespace warptune::detail
