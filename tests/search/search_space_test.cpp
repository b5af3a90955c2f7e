#include <set>

#include <warptune/detail/search/sweep.hpp>

#include "../support/scratch.hpp"

using warptune::point;
using warptune::search_space;

TEST_CASE("a sweep visits exactly the configs that brute force finds, once each") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    random_source random(seed);
    search_space::value_lists values(4);
    for (auto& each : values) {
      for (std::uint64_t left = 1 + random.below(6); left > 0; --left)
        each.push_back(static_cast<std::int64_t>(3 * left));
    }
    std::vector<space_rule> rules;
    for (int i = 0; i < 3; ++i) {
      const std::size_t a = random.below(4);
      const std::size_t b = random.below(4);
      rules.push_back({1U << a | 1U << b, [=](const std::int64_t* v) { return (v[a] + 2 * v[b]) % 4 != 1; }});
    }
    const search_space all(values, std::vector<space_rule>{});
    const search_space space(values, rules);
    std::multiset<point> expected;
    for (point at = 0; at < all.size(); ++at) {
      const bool allowed = std::all_of(rules.begin(), rules.end(),
                                       [&](const auto& each) { return each.allows(all.values_of(at).data()); });
      REQUIRE(space.contains(at) == allowed);
      if (allowed) expected.insert(at);
    }
    std::multiset<point> visited;
    sweep search(space, seed);
    while (const auto next = search.ask()) visited.insert(*next);
    REQUIRE(visited == expected);
    REQUIRE(space.size() == expected.size());
  }
}
