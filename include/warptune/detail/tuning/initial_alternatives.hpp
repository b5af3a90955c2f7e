// Has a search try every alternative of a kernel before its strategy chooses among them.
#pragma once

#include <warptune/detail/kernels/kernel_view.hpp>
#include <warptune/detail/schedule/problem_search.hpp>
#include <warptune/detail/search/sweep.hpp>

namespace warptune::detail {

/// An alternative of which nothing is `known` gets its default config, or else any that the search may try.
inline void add_initial_alternatives(problem_search& search, const kernel_view& kernel,
                                     const std::map<row, outcome>& known) {
  const search_space& space = search.space();
  for (std::size_t i = 1; i < space.branches().size() && search.driver().left() > 0; ++i) {
    const auto is_own = [&](const auto& each) { return each.first[0] == static_cast<std::int64_t>(i); };
    if (std::ranges::any_of(known, is_own)) continue;
    std::optional<point> first = search.point_of(kernel.row_in(i, {}));
    if (!first) first = shuffled_points(space.branches()[i], 1).next(1'000'000);
    if (first && !search.driver().charged(*first)) search.add_initial(space.values_of(*first));
  }
}

}  // namespace warptune::detail
