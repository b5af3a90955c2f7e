#include <warptune/detail/upkeep/prune.hpp>
#include <warptune/warptune.hpp>

#include "../engine/scripted.hpp"

namespace upkeep_rounds {

using scripted::config;

int last_n = 0;

template <config C>
void work(float* y, const float* x, int n) {
  last_n = n;
  scripted::work<C>(y, x, n);
}

constexpr auto space = warptune::space(warptune::param("id", &config::id, warptune::range(0, 11)));

auto body(warptune::problem& p, int n) { return p.call(p.output<float>(n), p.input<float>(n), n); }

WARPTUNE_KERNEL_AS(listed_rounds, space, work<config>)(warptune::problem& p) { return body(p, p.size("n", {16, 512})); }

WARPTUNE_KERNEL_AS(learned_rounds, space, work<config>)(warptune::problem& p) {
  return body(p, p.size("n", warptune::log_range(8, 1024)));
}

}  // namespace upkeep_rounds

TEST_CASE("after ten rounds of editing and tuning, a pruned file is at most 1.2 times the size of one round's") {
  const std::string kernel = GENERATE("listed_rounds", "learned_rounds");
  scripted::bench bench;
  bench.options.header.header.clear();
  bench.options.search.measurements = kernel == "learned_rounds" ? 150 : 0;
  scripted::current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, n, y);
    if (id % 4 == 3) y[0] += 1;  // so that each round finds faults too
  };
  const auto header = [&] {
    const record_set all = bench.records();
    emit_options options;
    options.header = bench.folder / "tuned.hpp";
    emit_header(all, {{all.schemas.back(), {}}}, options);
    return read_file(options.header);
  };

  std::uintmax_t one_round = 0;
  for (int round = 1; round <= 10; ++round) {
    // As if an edit had changed the code, and with it the fastest config of each size.
    if (round > 1) bench.rewrite(bench.records().schemas.back().code_hash, fmt::format("{:016}", round));
    scripted::current.time_ms = [=](int id, int) {
      return 1 + std::pow((id - std::log2(upkeep_rounds::last_n) + round % 3) / 6, 2);
    };
    bench.tune(kernel);
    if (round == 1) one_round = fs::file_size(bench.options.records);
  }
  CHECK(bench.records().tables.empty() == (kernel == "listed_rounds"));

  const std::string before = header();
  const prune_summary summary = prune_file(bench.options.records, {});
  CAPTURE(kernel, one_round, summary.bytes_before, summary.bytes_after);
  CHECK(summary.bytes_before > 5 * one_round);
  CHECK(10 * summary.bytes_after <= 12 * one_round);
  CHECK(header() == before);
  CHECK(bench.tune(kernel)["measured"] == 0);
}
