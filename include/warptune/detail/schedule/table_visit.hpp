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
struct size_order {
  std::size_t size = 0;  // its place among the table's
  std::vector<row> configs = {};
  std::uint64_t searched = 0;           // configs that a strategy chooses
  std::map<row, double> presumed = {};  // the times that the family expects here of the configs that it knows

  void place(problem_search& search) const {
    for (const row& each : configs) {
      const std::optional<point> at = search.point_of(each);
      if (at && !search.driver().charged(*at)) search.open_with(each);
    }
    for (const auto& [config, time_ms] : presumed) search.presume(config, time_ms);
    search.driver().allow(searched);
  }

  /// The budget follows from the order, and so cannot choose the strategy.
  search_request adapted(search_request request) const {
    request.budget = UINT32_MAX;
    if (searched == 0) request.strategy = "exhaustive";
    if (lowered(request.strategy) == "auto") request.strategy = "model";
    return request;
  }
};

/// Sizes that one run of the pipeline searches together.
struct table_visit {
  std::vector<size_order> orders = {};
  std::size_t most_variants = 0;  // that all their strategies may have compiled
};

/// A device with its records, or a replay of one. A config that is not valid at a size must become known as pruned.
struct table_device {
  std::function<const std::map<row, outcome>&(std::size_t size)> known;
  std::function<void(const table_visit&)> measure;
  std::function<bool(const std::vector<size_order>&)> fit_together;
  std::function<bool()> over = [] { return false; };
  std::function<row(const row&)> variant_of = [](const row& config) { return config; };
  /// The configs that a size's first visit measures on top of its order, such as the default one.
  std::function<std::vector<row>(std::size_t size)> openings = [](std::size_t) { return std::vector<row>{}; };
};

}  // namespace warptune::detail
