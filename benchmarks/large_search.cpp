// The cost of a large space and of the default strategy: large_search space|strategy. Times of configs are a formula.
#include <sys/resource.h>

#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/search/driver.hpp>
#include <warptune/detail/search/sweep.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/warptune.hpp>

struct tiling {
  int m = 64, n = 64, k = 16;        // the block's tile
  int threads_m = 8, threads_n = 8;  // its threads when they compute
  int loaders_m = 8, loaders_n = 8;  // and when they load
  int vector_m = 1, vector_n = 1, unroll = 2;
  bool stride_m = false, stride_n = false, stage_a = false, stage_b = false;
};

using warptune::param;
using warptune::powers_of_two;
using t = tiling;

// Over 10^7 points, under the divisibility rules of a tiled GEMM.
constexpr auto space =
    warptune::space(param("m", &t::m, powers_of_two(16, 256)), param("n", &t::n, powers_of_two(16, 256)),
                    param("k", &t::k, {16, 32, 64}), param("threads_m", &t::threads_m, powers_of_two(4, 32)),
                    param("threads_n", &t::threads_n, powers_of_two(4, 32)),
                    param("loaders_m", &t::loaders_m, powers_of_two(4, 32)),
                    param("loaders_n", &t::loaders_n, powers_of_two(4, 32)),
                    param("vector_m", &t::vector_m, powers_of_two(1, 8)),
                    param("vector_n", &t::vector_n, powers_of_two(1, 8)), param("unroll", &t::unroll, {2, 4, 8}),
                    param("stride_m", &t::stride_m), param("stride_n", &t::stride_n), param("stage_a", &t::stage_a),
                    param("stage_b", &t::stage_b))
        .where(&t::k, &t::unroll, [](int k, int unroll) { return k % unroll == 0; })
        .where(&t::m, &t::threads_m, &t::vector_m,
               [](int m, int threads, int vector) { return m % (threads * vector) == 0; })
        .where(&t::n, &t::threads_n, &t::vector_n,
               [](int n, int threads, int vector) { return n % (threads * vector) == 0; })
        .where(&t::m, &t::loaders_m, &t::vector_m,
               [](int m, int loaders, int vector) { return m % (loaders * vector) == 0; })
        .where(&t::n, &t::loaders_n, &t::vector_n,
               [](int n, int loaders, int vector) { return n % (loaders * vector) == 0; })
        .where(&t::k, &t::threads_m, &t::threads_n, &t::loaders_m,
               [](int k, int a, int b, int loaders) { return a * b >= loaders && k % (a * b / loaders) == 0; })
        .where(&t::k, &t::threads_m, &t::threads_n, &t::loaders_n,
               [](int k, int a, int b, int loaders) { return a * b >= loaders && k % (a * b / loaders) == 0; });
static_assert(space.raw_size() == 14'745'600);

template <tiling>
void never_run(float* /*out*/) {}

WARPTUNE_KERNEL(never_run, space)(warptune::problem& p) { return p.call(p.output<float>(1)); }

namespace {

using namespace warptune::detail;

void time_space() {
  const stopwatch watch;
  const kernel_view kernel(registered_kernels().front());
  const warptune::search_space configs = kernel.configs_for(describe(kernel, {}));
  const bool drawn = shuffled_points(configs, 1).next().has_value();
  const double seconds = watch.seconds();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print(R"({{"raw": {}, "configs": {}, "drawn": {}, "seconds": {}, "mebibytes": {}}})", space.raw_size(),
             configs.size(), drawn, seconds, static_cast<double>(usage.ru_maxrss) / 1024);
}

double strategy_ms(const std::string& name) {
  const warptune::search_space configs(warptune::search_space::value_lists(5, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}),
                                       std::vector<space_rule>{});
  const stopwatch watch;
  search_driver driver(configs, choose_strategy({.strategy = name, .budget = 200}, configs, 1,
                                                [&] { return warptune::search_context{&configs}; }));
  for (auto asked = driver.ask(1); !asked.empty(); asked = driver.ask(1)) {
    double time = 1 + unit_interval(random_bits(1, asked[0]));
    for (const std::int64_t each : configs.values_of(asked[0])) time += std::abs(static_cast<double>(each) - 6.5);
    driver.tell(asked[0], time);
  }
  return 1e3 * watch.seconds() / 200;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "space") {
    time_space();
  } else {
    fmt::print(R"({{"auto_ms": {}, "genetic_ms": {}}})", strategy_ms("auto"), strategy_ms("genetic"));
  }
}
