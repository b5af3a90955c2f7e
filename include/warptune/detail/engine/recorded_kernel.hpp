// One kernel's recorded results at many sizes, as a replay of a table reads them.
#pragma once

#include <warptune/detail/engine/replay.hpp>
#include <warptune/detail/rule/learn.hpp>

namespace warptune::detail {

struct recorded_size {
  size_row sizes;
  std::map<row, const measurement*> results = {};
  double best_ms = infinity;
  std::optional<row> incumbent = {};  // the config that a heuristic gives here

  /// A config that the file lacks at a size costs a measurement, and fails.
  outcome result_of(const row& config) const {
    const auto found = results.find(config);
    return found != results.end() ? found->second->result : failed(status::launch_error, "it was not recorded");
  }

  double loss_of(const std::optional<row>& config) const {
    if (!config) return HUGE_VAL;
    return detail::loss_of(result_of(*config).measured_ms, best_ms);
  }
};

/// As another tool's result, which belongs to no code and names no default config.
inline measurement replayed(measurement recorded) {
  recorded.where.code_hash.clear();
  if (recorded.where.source == origin::measured) recorded.where.source = origin::imported;
  return recorded;
}

inline context context_of(const recorded_size& size) { return replayed(*size.results.begin()->second).where; }

class recorded_kernel {
 public:
  /// `runs` are of one kernel and device, and differ in their sizes.
  explicit recorded_kernel(const std::vector<run_results>& runs) : space_(distinct_configs(runs)) {
    const measurement& first = *runs.front().front();
    schema_ = schema_of_configs(distinct_configs(runs));
    schema_.kernel = first.where.kernel;
    schema_.default_config = first.config;
    for (const field& each : first.where.problem) schema_.sizes.push_back(each.name);
    for (const run_results& run : runs) {
      recorded_size made{ordered_sizes(schema_, run.front()->where.problem)};
      for (const measurement* each : run) {
        made.results[row_of(each->config).value()] = each;
        if (each->result.timed()) made.best_ms = std::min(made.best_ms, each->result.time_ms());
      }
      if (made.best_ms < infinity) sizes_.push_back(std::move(made));
    }
    std::ranges::sort(sizes_, {}, &recorded_size::sizes);
    if (sizes_.size() < quality_folds) {
      refuse("--table needs results at {} sizes or more, and {} has {}", quality_folds,
             printable(schema_.kernel.text()), sizes_.size());
    }
  }

  const recorded_space& space() const { return space_; }
  const kernel_schema& schema() const { return schema_; }
  const std::vector<recorded_size>& sizes() const { return sizes_; }

  /// Nothing if no size has a result of the config.
  std::optional<row> row_of(const fields& config) const {
    const std::optional<point> found = space_.locator().find(config);
    if (!found || !space_.space().contains(*found)) return std::nullopt;
    return space_.space().values_of(*found);
  }

  void set_heuristic(const std::function<fields(const size_row&)>& choose) {
    schema_heuristic& heuristic = schema_.heuristic.emplace();
    for (recorded_size& each : sizes_) {
      const fields choice = choose(each.sizes);
      each.incumbent = row_of(choice);
      if (!each.incumbent) {
        refuse("the heuristic gives {}, of which {} has no result", printable(fields_text(choice)),
               printable(schema_.kernel.text()));
      }
      heuristic.choices[{context_of(each).device.arch, each.sizes}] =
          heuristic.add({space_.fields_of(*each.incumbent)});
    }
  }

 private:
  /// Each with a time, if it has one anywhere.
  static run_results distinct_configs(const std::vector<run_results>& runs) {
    std::map<std::uint64_t, std::size_t> places;
    run_results distinct;
    for (const run_results& run : runs) {
      for (const measurement* each : run) {
        const auto [place, is_new] = places.try_emplace(fields_hash(each->config), distinct.size());
        if (is_new) distinct.push_back(each);
        if (!distinct[place->second]->result.timed()) distinct[place->second] = each;
      }
    }
    return distinct;
  }

  recorded_space space_;
  kernel_schema schema_;
  std::vector<recorded_size> sizes_;
};

}  // namespace warptune::detail
