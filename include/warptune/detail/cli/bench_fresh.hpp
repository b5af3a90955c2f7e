// `bench --fresh`: checks a table at sizes that were never tuned, against the heuristic or the default config, and
// against its own other configs.
#pragma once

#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/engine/problem_runner.hpp>

namespace warptune::detail {

class fresh_check {
 public:
  /// The first two results are those of the default config and of the table's choice.
  void add(const std::vector<benchmark>& results) {
    const benchmark& tuned = results[1];
    double best_ms = infinity;
    for (const benchmark& each : results) {
      if (each.timed() && !each.config.empty()) best_ms = std::min(best_ms, each.result.time_ms());
    }
    const double share = tuned.timed() ? best_ms / tuned.result.time_ms() : 0;
    const auto heuristic = std::ranges::find(results, heuristic_subject, &benchmark::subject);
    const benchmark& compared = heuristic != results.end() && heuristic->timed() ? *heuristic : results[0];
    const double speedup = tuned.timed() ? compared.result.measured_ms.value_or(0) / tuned.result.time_ms() : 0;
    kernel_result& own = kernels_[tuned.where.kernel];
    if (heuristic != results.end()) own.compared = heuristic_title;
    own.place = printable(device_text(tuned.where.device)) +
                (tuned.where.source == origin::simulated ? " (SIMULATED times)" : "");
    own.losses.emplace_back(-std::log(share), 1);
    if (speedup > 0) own.speedups.push_back(std::log(speedup));
    failed_ = failed_ || !tuned.timed();
    own.rows.push_back({fields_text(tuned.where.problem), fields_text(tuned.config),
                        tuned.timed() ? time_text(tuned.result.time_ms())
                                      : fmt::format("{}: {}", name_of(tuned.result.state), tuned.result.reason),
                        fmt::format("{:.2f}x", speedup), fmt::format("{:.3f}", share)});
    own.sizes.push_back({{"problem", encode(tuned.where.problem)},
                         {"config", encode(tuned.config)},
                         {"status", name_of(tuned.result.state)},
                         {"source", name_of(tuned.where.source)},
                         {"time_ms", tuned.result.measured_ms.value_or(0)},
                         {"speedup", speedup},
                         {"fraction", share}});
  }

  exit_status answer(const arguments& given) const {
    json tables = json::array();
    std::string text;
    for (const auto& [name, own] : kernels_) {
      const auto [mean, p5] = shares_of(own.losses);
      const auto [speedup, worst] = mean_and_worst(own.speedups);
      tables.push_back(with_kernel(name, {{"baseline", own.compared},
                                          {"speedup", speedup},
                                          {"worst_speedup", worst},
                                          {"fraction", mean},
                                          {"p5", p5},
                                          {"results", own.sizes}}));
      text += fmt::format(
          "{} on {}\n{}At {}, the table is {:.2f}x as fast as {}, and {:.2f}x at worst. It reaches {:.3f} of the best "
          "of these configs, and {:.2f} at the 5th percentile.\n",
          name, own.place, columns(own.rows), counted(std::ssize(own.losses), "fresh size"), speedup, own.compared,
          worst, mean, p5);
      if (const std::ptrdiff_t failures = std::ssize(own.losses) - std::ssize(own.speedups); failures > 0)
        text += fmt::format("The table's choice FAILED at {}. Each counts as a share of 0.1, and has no speed-up.\n",
                            counted(failures, "size"));
    }
    given.answer({{"tables", tables}}, text + families_text());
    return failed_ ? exit_status::check_failed : exit_status::done;
  }

 private:
  struct kernel_result {
    std::string place;
    std::string compared = "the default config";
    std::vector<std::pair<double, double>> losses;
    std::vector<double> speedups;  // as logarithms
    std::vector<std::vector<std::string>> rows = {
        {"sizes", "the table's config", "time", "speed-up", "share of the best"}};
    json sizes = json::array();
  };

  static std::pair<double, double> mean_and_worst(const std::vector<double>& logs) {
    if (logs.empty()) return {0, 0};
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
    return {std::exp(mean), std::exp(std::ranges::min(logs))};
  }

  /// A line for each family of which several members were compared with the same rival.
  std::string families_text() const {
    struct family_result {
      std::ptrdiff_t members = 0;
      std::vector<double> speedups;
    };
    std::map<std::pair<std::string, std::string>, family_result> families;
    for (const auto& [name, own] : kernels_) {
      family_result& family = families[{name.name(), own.compared}];
      ++family.members;
      family.speedups.insert(family.speedups.end(), own.speedups.begin(), own.speedups.end());
    }
    std::string text;
    for (const auto& [names, family] : families) {
      if (family.members < 2) continue;
      const auto [speedup, worst] = mean_and_worst(family.speedups);
      text += fmt::format("Over {} members of {}, the tables are {:.2f}x as fast as {}, and {:.2f}x at worst.\n",
                          family.members, names.first, speedup, names.second, worst);
    }
    return text;
  }

  std::map<kernel_id, kernel_result> kernels_;
  bool failed_ = false;
};

/// These sizes have no history, so nothing is recorded.
inline exit_status run_fresh_bench(const arguments& given, const bench_limits& limits) {
  for (const char* other : {"output", "format", "budgets", "against"}) {
    if (given.has(other)) refuse("--{} does not go with --fresh, which only prints its result", other);
  }
  problem_runner runner(read_run_options(given), given.all("config"),
                        static_cast<std::size_t>(given.count("fresh", 0, 1, 1000)));
  fresh_check check;
  runner.run([&](problem_state& work, const std::vector<named_config>& configs) {
    if (!given.on("quiet")) tell(fmt::format("benchmarking {}\n", printable(work.title())));
    check.add(problem_bench(work, limits).run(configs, {}));
  });
  const exit_status status = check.answer(given);
  throw_failures(runner.failures());
  return status;
}

}  // namespace warptune::detail
