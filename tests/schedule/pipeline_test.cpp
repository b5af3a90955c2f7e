// The real pipeline and strategy on a modelled clock, which stands still while they work.
#include <warptune/detail/engine/modelled_machine.hpp>
#include <warptune/detail/schedule/pipeline.hpp>

#include "../support/scratch.hpp"

namespace modelled {

const warptune::search_space& grid() {
  static const std::vector<std::int64_t> values = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  static const warptune::search_space space({values, values, values}, std::vector<space_rule>{});
  return space;
}

using compiler = std::function<double(const std::vector<row>&)>;

compiler costing(double fixed, double each) {
  return [=](const std::vector<row>& variants) { return fixed + each * static_cast<double>(variants.size()); };
}

/// Each problem is a bowl with its bottom a little further along the first parameter. The last has no effect.
double bowl_ms(std::size_t problem, const row& config) {
  return 0.1 + 0.005 * (std::pow(static_cast<double>(config[0]) - 4 - static_cast<double>(problem), 2) +
                        std::pow(static_cast<double>(config[1]) - 7, 2));
}

struct search {
  /// A launch takes `slowness` times what the bowl says.
  search(std::size_t jobs, const compiler& seconds, double slowness = 1, std::size_t devices = 1)
      : machine(
            {.jobs = jobs,
             .compile_seconds =
                 [this, seconds](const std::vector<row>& variants) { return seconds(batches.emplace_back(variants)); },
             .launches = [=](std::size_t problem,
                             const row& config) { return launch_times{slowness * bowl_ms(problem, config)}; },
             .default_launches = [=](std::size_t /*problem*/) { return launch_times{0.2 * slowness}; },
             .devices = devices,
             .counts_own_time = false}) {}

  void run(std::size_t first, std::size_t count, const search_request& request, const deadlines& ends = {},
           const pipeline_options& options = {}) {
    std::list<problem_search> problems;
    for (std::size_t i = first; i < first + count; ++i) {
      problems.emplace_back(i, grid(),
                            choose_strategy(request, grid(), 1, [&] { return warptune::search_context{&grid(), i}; }));
    }
    const auto keep = [&](const measured_config& each) {
      CHECK(machine.state_of(each.values) == code_state::ready);
      CHECK(measured[each.problem].emplace(each.values, machine.now()).second);
      return each.result;
    };
    pipeline(problems, machine, {[&] { return machine.now(); }, keep, [] { return false; }}, &machine, options)
        .run(ends);
  }

  void run_for(double seconds, std::size_t problems = 1) {
    run(0, problems, {.strategy = "model", .timed = true}, {seconds, seconds, seconds});
  }

  double best_ms(std::size_t problem) {
    double best = HUGE_VAL;
    for (const auto& [config, at] : measured[problem]) best = std::min(best, bowl_ms(problem, config));
    return best;
  }

  std::vector<std::vector<row>> batches;
  std::map<std::size_t, std::map<row, double>> measured;  // for each problem, when each config was
  modelled_machine machine;
};

TEST_CASE("every job compiles all the time, and every variant is measured before the time is up") {
  search timed(8, costing(1.3, 0.3));
  timed.run_for(12);
  CHECK(timed.machine.busy_seconds(10) > 0.95 * 8 * 10);
  CHECK(timed.machine.now() <= 12);
  CHECK(timed.machine.compiling() == 0);
  CHECK(timed.measured[0].size() == timed.machine.compiled());
  CHECK(timed.best_ms(0) == 0.1);
}

TEST_CASE("one slow compile stalls nothing") {
  int runs = 0;
  search timed(2, [&](const std::vector<row>& variants) { return ++runs == 1 ? 1000 : costing(0.5, 0.1)(variants); });
  timed.run_for(10);
  CHECK(timed.measured[0].size() > 30);
}

TEST_CASE("with 50 s a variant and 120 s, two problems each get a variant from every job") {
  const std::size_t jobs = GENERATE(1U, 2U, 16U);
  search timed(jobs, costing(GENERATE(0, 5), 50));
  timed.run_for(120, 2);
  CHECK(timed.measured[0].size() >= jobs);
  CHECK(timed.measured[1].size() == timed.measured[0].size());
  CHECK(timed.machine.now() <= 120);
}

TEST_CASE("a compile outlasts its problem's share of the time, and serves the next problem") {
  search timed(2, costing(0, 5));
  timed.run(0, 1, {.strategy = "model", .timed = true}, {7, 14, 14});
  const std::size_t first = timed.measured[0].size();
  CHECK(first > 0);
  CHECK(timed.machine.compiling() > 0);
  timed.run(1, 1, {.strategy = "model", .timed = true}, {14, 14, 14});
  CHECK(timed.measured[1].size() == timed.machine.compiled());
  CHECK(timed.measured[1].size() > first);
}

TEST_CASE("one slow compile does not take the next kernel's time") {
  int runs = 0;
  search timed(2, [&](const std::vector<row>& variants) { return ++runs == 1 ? 19 : costing(0.5, 0.1)(variants); });
  timed.run(0, 1, {.strategy = "model", .timed = true}, {10, 10, 20});
  CHECK(timed.machine.now() < 13.5);
}

TEST_CASE("batches grow with a run's fixed cost, and are largest in a sweep") {
  const auto largest = [](double fixed, double each, const char* strategy) {
    search some(4, costing(fixed, each));
    some.run(0, 1, {.strategy = strategy, .budget = 200});
    CHECK(some.measured[0].size() == 200);
    return std::ranges::max(some.batches, {}, &std::vector<row>::size).size();
  };
  CHECK(largest(0.1, 3, "model") <= 4);
  CHECK(largest(3, 0.1, "model") >= 12);
  CHECK(largest(3, 0.1, "random") >= 30);
}

TEST_CASE("under a budget, problems share most of their compiles and still find their own best") {
  search three(2, costing(1, 0.3));
  three.run(0, 3, {.strategy = "model", .budget = 40});
  CHECK(three.machine.compiled() < 90);
  for (std::size_t problem = 0; problem < 3; ++problem) {
    CHECK(three.measured[problem].size() == 40);
    CHECK(three.best_ms(problem) == 0.1);
  }
}

TEST_CASE("with a full cache nothing is compiled, and the search loses nothing") {
  search cached(4, costing(1, 0));
  std::vector<row> all;
  all.reserve(1000);
  for (warptune::point each = 0; each < 1000; ++each) all.push_back(grid().values_of(each));
  cached.machine.start(all);
  while (cached.machine.poll().empty()) cached.machine.step({});
  cached.run(0, 1, {.strategy = GENERATE("model", "local"), .budget = 80});
  CHECK(cached.batches.size() == 1);
  CHECK(cached.measured[0].size() == 80);
  CHECK(cached.best_ms(0) == 0.1);
}

TEST_CASE("of configs that promise the same, those that compile quickly are tried") {
  const auto slow = [](const row& each) { return each[2] > 5; };
  search timed(2, [&](const std::vector<row>& variants) {
    return 0.1 + 0.1 * static_cast<double>(variants.size()) +
           static_cast<double>(std::ranges::count_if(variants, slow));
  });
  timed.run_for(15);
  std::size_t late = 0;
  std::size_t late_and_slow = 0;
  for (const auto& [config, at] : timed.measured[0]) {
    late += at > 5 ? 1U : 0U;
    late_and_slow += at > 5 && slow(config) ? 1U : 0U;
  }
  CHECK(late_and_slow * 3 < late);
}

TEST_CASE("when the device is the limit, the cores offer it more than it measures, and nothing waits long") {
  search slow(16, costing(1.3, 0.3), 2000);
  slow.run(0, 1, {.strategy = "model", .budget = 150});
  CHECK(slow.measured[0].size() == 150);
  CHECK(slow.machine.compiled() > 200);
  CHECK(slow.machine.compiled() <= 4 * 150);
  std::size_t before_best = 0;
  double best_at = HUGE_VAL;
  for (const auto& [config, at] : slow.measured[0])
    best_at = bowl_ms(0, config) == 0.1 ? std::min(best_at, at) : best_at;
  for (const auto& [config, at] : slow.measured[0]) before_best += at < best_at ? 1U : 0U;
  CHECK(before_best < 31);  // the first round alone compiles so many
}

TEST_CASE("nothing is compiled in vain for a sweep, for CPU code or under a limit of variants") {
  search slow(16, costing(1.3, 0.3), 2000);
  SECTION("a sweep") { slow.run(0, 1, {.strategy = "random", .budget = 100}); }
  SECTION("CPU code") { slow.run(0, 1, {.strategy = "model", .budget = 100}, {}, {.times_beside_compilers = false}); }
  SECTION("a limit") { slow.run(0, 1, {.strategy = "model", .budget = 100}, {}, {.most_variants = 500}); }
  CHECK(slow.machine.compiled() == 100);
}

TEST_CASE("eight devices share a search that one would hold up") {
  const auto seconds_with = [](std::size_t devices) {
    search slow(16, costing(0.1, 0.1), 2000, devices);
    slow.run(0, 1, {.strategy = "random", .budget = 400});
    CHECK(slow.measured[0].size() == 400);
    return slow.machine.now();
  };
  CHECK(seconds_with(8) < seconds_with(1) / 5);
}

TEST_CASE("a repeatable search tries the same configs on any machine") {
  const auto tried_on = [](std::size_t jobs, double each_seconds, std::size_t devices) {
    search some(jobs, costing(1, each_seconds), 1, devices);
    some.run(0, 2, {.strategy = "model", .budget = 40}, {}, {.repeatable = true});
    std::set<std::pair<std::size_t, row>> tried;
    for (const auto& [problem, configs] : some.measured) {
      for (const auto& [config, at] : configs) tried.emplace(problem, config);
    }
    return tried;
  };
  const auto first = tried_on(1, 0.3, 1);
  CHECK(first.size() == 80);
  CHECK(tried_on(16, 5, 3) == first);
}

TEST_CASE("a repeatable sweep shares its time among the problems, and ends with it") {
  search timed(2, costing(0.1, 0.01), 200);
  timed.run(0, 2, {.strategy = "random", .timed = true}, {10, 10, 10}, {.repeatable = true});
  CHECK(timed.machine.now() < 11);
  CHECK(timed.measured[0].size() > 20);
  CHECK(timed.measured[1].size() > 20);
}

TEST_CASE("the fixed time of a compile, a variant's time and a value's effect are learnt from whole runs") {
  compile_costs costs;
  costs.learn({{{1}}, 2.5});
  CHECK(costs.most_seconds_for(4) == Approx(10));
  for (std::size_t size = 1; size <= 12; ++size)
    costs.learn({std::vector<row>(size, {1}), 2 + 0.5 * static_cast<double>(size)});
  CHECK(costs.fixed_seconds() == Approx(2).epsilon(0.15));
  CHECK(costs.each_seconds() == Approx(0.5).epsilon(0.15));
  for (int run = 0; run < 6; ++run) costs.learn({{{1}, {2}, {2}}, 2 + 0.5 + 2 * 2});
  CHECK(std::exp(costs.effect(0, 2) - costs.effect(0, 1)) == Approx(4).epsilon(0.3));
}

}  // namespace modelled
