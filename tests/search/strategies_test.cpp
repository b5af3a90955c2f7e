#include <warptune/detail/search/driver.hpp>

#include "../support/scratch.hpp"

namespace {

using warptune::observation;
using warptune::search_context;

std::vector<std::int64_t> counting(std::int64_t count) {
  std::vector<std::int64_t> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), 1);
  return values;
}

/// A bowl whose bottom is at `centre` in every parameter, and in which a third of the space fails.
std::optional<double> bowl(const warptune::search_space& space, warptune::point config, double centre = 5) {
  if (space.value(config, 0) > static_cast<std::int64_t>(2 * space.count(0) / 3)) return std::nullopt;
  double time = 1;
  for (const std::int64_t each : space.values_of(config))
    time += 0.05 * std::pow(static_cast<double>(each) - centre, 2);
  return time;
}

struct searched {
  double best = HUGE_VAL;
  int failures = 0;
  std::vector<warptune::point> asked;
};

searched search_bowl(const std::string& name, const search_context& context, std::uint64_t budget,
                     std::size_t batch = 1) {
  search_driver driver(*context.space, choose_strategy({.strategy = name, .budget = budget}, *context.space,
                                                       context.seed, [&] { return context; }));
  searched result;
  for (auto asked = driver.ask(batch); !asked.empty(); asked = driver.ask(batch)) {
    for (const warptune::point each : asked) {
      const std::optional<double> time = bowl(*context.space, each);
      driver.tell(each, time);
      result.best = std::min(result.best, time.value_or(HUGE_VAL));
      result.failures += time ? 0 : 1;
      result.asked.push_back(each);
    }
  }
  return result;
}

std::vector<observation> bowl_prior(const warptune::search_space& space, double centre, std::uint64_t step) {
  std::vector<observation> all;
  for (std::uint64_t slot = 0; slot < space.slots(); slot += step)
    all.push_back({*space.at(slot), bowl(space, *space.at(slot), centre)});
  return all;
}

const warptune::search_space& cube() {
  static const warptune::search_space space({counting(12), counting(12), counting(12)}, std::vector<space_rule>{});
  return space;
}

}  // namespace

TEST_CASE("every strategy can visit a whole space, in batches too, and a seed repeats it") {
  const std::string name = GENERATE("auto", "model", "exhaustive", "random", "local", "genetic");
  const warptune::search_space space({counting(9), counting(7), counting(1)},
                                     {{3, [](const std::int64_t* v) { return v[0] != v[1]; }}});
  const searched first = search_bowl(name, {&space, 4}, 1000, 5);
  CHECK(first.asked.size() == 56);
  CHECK(first.asked == search_bowl(name, {&space, 4}, 1000, 5).asked);
  CHECK(first.asked != search_bowl(name, {&space, 5}, 1000, 5).asked);
  CHECK(search_bowl(name, {&space, 4}, 13, 5).asked.size() == 13);
}

TEST_CASE("the strategies that learn beat random search") {
  const auto total = [](const std::string& name) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) sum += search_bowl(name, {&cube(), seed}, 120).best - 1;
    return sum;
  };
  CHECK(total("local") < total("random") / 2);
  CHECK(total("genetic") < total("random") / 2);
}

TEST_CASE("the default strategy finds the best of a large space, and learns where configs fail") {
  const std::size_t batch = GENERATE(1U, 8U);
  const searched result = search_bowl("auto", {&cube(), 1}, 48, batch);
  CHECK(result.best == 1);
  CHECK(result.failures <= 8);
}

TEST_CASE("a good prior gives the best at once, a sparse one soon, and a misleading one costs little") {
  CHECK(search_bowl("auto", {&cube(), 1, {bowl_prior(cube(), 5, 1)}}, 1).best == 1);
  CHECK(search_bowl("auto", {&cube(), 1, {bowl_prior(cube(), 5, 23)}}, 12).best <= 1.1);
  CHECK(search_bowl("auto", {&cube(), 1, {bowl_prior(cube(), 12, 1)}}, 48).best == 1);
}

TEST_CASE("a space of 10^9 points is searched without being listed") {
  std::uint64_t checks = 0;
  const auto odd_sum = [&](const std::int64_t* v) {
    return ++checks, std::accumulate(v, v + 9, std::int64_t{0}) % 2 == 1;
  };
  const warptune::search_space space(warptune::search_space::value_lists(9, counting(10)),
                                     {{3, [](const std::int64_t* v) { return v[0] <= v[1]; }}, {~0U, odd_sum}});
  CHECK_FALSE(space.counted());
  CHECK(static_cast<double>(space.size()) == Approx(2.75e8).epsilon(0.03));
  const searched result = search_bowl("auto", {&space, 1}, 40);
  CHECK(std::all_of(result.asked.begin(), result.asked.end(), [&](auto each) {
    return space.value(each, 0) <= space.value(each, 1) && odd_sum(space.values_of(each).data());
  }));
  CHECK(result.best < search_bowl("random", {&space, 1}, 40).best);
  CHECK(checks < 4'000'000);
}

TEST_CASE("facts such as occupancy reach the model") {
  // The time follows a fact that no parameter shows alone.
  const auto fact = [](warptune::point config) { return unit_interval(random_bits(7, config)); };
  const auto facts = [&](warptune::point config) { return std::vector{fact(config), std::nan("")}; };
  const auto chosen =
      choose_strategy({"model"}, cube(), 1, [&] { return warptune::search_context{&cube(), 1, {}, facts}; });
  warptune::strategy& search = *chosen.search;
  double best = 1;
  for (int i = 0; i < 30; ++i) {
    const warptune::point next = search.ask().value();
    search.tell(next, 1 + fact(next));
    best = std::min(best, fact(next));
  }
  CHECK(best < 0.002);
}

TEST_CASE("a strategy of the user's own is held to the space and the budget") {
  struct stubborn : warptune::strategy {
    std::optional<warptune::point> ask() override { return (asks++ / 2) * 1000; }
    void tell(warptune::point /*config*/, std::optional<double> /*time_ms*/) override {}
    warptune::point asks = 0;
  };
  const search_request request{
      "Mine", 10, false, 0, {{"mine", [](const search_context&) { return std::make_unique<stubborn>(); }}}};
  search_driver driver(cube(), choose_strategy(request, cube(), 1, [] { return search_context{&cube()}; }));
  CHECK(driver.ask(10) == std::vector<warptune::point>{0, 1000});
  CHECK_THROWS_WITH(choose_strategy({.strategy = "psychic", .own = request.own}, cube(), 1, {}),
                    mentions("genetic, mine"));
}
