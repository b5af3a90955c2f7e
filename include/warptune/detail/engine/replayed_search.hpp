// The live search of a table, on recorded results and a modelled machine. It sees only what it has paid for.
#pragma once

#include <warptune/detail/engine/modelled_machine.hpp>
#include <warptune/detail/engine/recorded_kernel.hpp>
#include <warptune/detail/schedule/pipeline.hpp>
#include <warptune/detail/schedule/table_search.hpp>

namespace warptune::detail {

struct replayed_search_options {
  search_request request;
  table_budget budget;
  std::size_t most_configs = 0;
  std::uint64_t seed = 1;
};

class replayed_search {
 public:
  /// It may measure at the `given` sizes, and adds to `records`, which it shares with the kernel's siblings.
  replayed_search(const recorded_kernel& kernel, const std::vector<const recorded_size*>& given, record_set& records,
                  replayed_search_options options)
      : kernel_(&kernel), records_(&records), options_(std::move(options)), machine_(model()) {
    std::vector<timed_size> all;
    all.reserve(given.size());
    for (const recorded_size* each : given) all.push_back({.sizes = each->sizes});
    for (const std::size_t each : spread_order(all, options_.budget.sizes(), kernel.schema().kernel))
      sizes_.push_back(given[each]);
    known_.resize(sizes_.size());
  }
  replayed_search(const replayed_search&) = delete;
  replayed_search& operator=(const replayed_search&) = delete;

  /// Goes on until it has spent this `part` of its budget.
  void run(double part) {
    std::vector<timed_size> spread;
    spread.reserve(sizes_.size());
    for (const recorded_size* each : sizes_) spread.push_back({.sizes = each->sizes});
    const table_device device{
        .known = [this](std::size_t size) -> const auto& { return known_[size]; },
        .measure = [this](const table_visit& next) { visit(next); },
        .fit_together = [](const std::vector<size_task>& tasks) { return tasks.size() <= problems_together; },
        .initial_configs = [this](std::size_t size) { return initial_configs(size); }};
    table_search search(std::move(spread), device, {}, options_.most_configs);
    search.learn_from(kernel_->schema().kernel, siblings_of(*records_, context_of(*sizes_.front()), kernel_->schema()),
                      [this](const fields& config) { return kernel_->row_of(config); });
    table_budget budget = options_.budget;
    budget.part = part;
    search.run(budget);
  }

 private:
  const search_space& space() const { return kernel_->space().space(); }

  /// Four compilers, so that the search has to ask ahead as it does live.
  machine_model model() {
    const auto launches = [this](std::size_t size, const row& config) {
      const std::optional<double> time = sizes_[size]->result_of(config).measured_ms;
      return time ? launch_times{*time} : launch_times{};
    };
    return {.jobs = 4,
            .compile_seconds =
                [](const std::vector<row>& variants) { return 1.3 + 0.3 * static_cast<double>(variants.size()); },
            .launches = launches,
            .default_launches = [this](std::size_t size) { return launch_times{std::min(sizes_[size]->best_ms, 1e3)}; },
            .counts_own_time = false};
  }

  std::vector<row> initial_configs(std::size_t size) const {
    const std::optional<row>& incumbent = sizes_[size]->incumbent;
    return incumbent ? std::vector<row>{*incumbent} : std::vector<row>{};
  }

  chosen_strategy strategy_for(const size_task& task, std::uint64_t seed) const {
    const auto context_now = [&] {
      const context where = context_of(*sizes_[task.size]);
      std::vector<run_results> runs = runs_of(*records_, {});
      std::erase_if(runs, [&](const run_results& run) { return run.front()->where.repeats(where); });
      return search_context{&space(), seed, nearest_priors(std::move(runs), where, kernel_->space().locator())};
    };
    return choose_strategy(task.adapted(options_.request), space(), seed, context_now);
  }

  void visit(const table_visit& next) {
    std::list<problem_search> problems;
    for (const size_task& task : next.tasks) {
      problem_search& search =
          problems.emplace_back(task.size, space(), strategy_for(task, random_bits(options_.seed, searches_++)));
      for (const auto& [config, result] : known_[task.size]) {
        search.charge(config);
        search.learn(config, result);
      }
      for (const row& each : initial_configs(task.size)) {
        if (!known_[task.size].contains(each)) search.add_initial(each);
      }
      task.apply_to(search);
    }
    const auto keep = [this](const measured_config& each) {
      const recorded_size& recorded = *sizes_[each.problem];
      const outcome& result = known_[each.problem][each.values] = recorded.result_of(each.values);
      records_->measurements.push_back({context_of(recorded), kernel_->space().fields_of(each.values), result, {}});
      return result;
    };
    const pipeline_hooks hooks{
        .now = [this] { return machine_.now(); }, .keep = keep, .interrupted = [] { return false; }};
    pipeline(problems, machine_, hooks, &machine_, {.most_variants = next.most_variants}).run({});
  }

  const recorded_kernel* kernel_;
  record_set* records_;
  replayed_search_options options_;
  std::vector<const recorded_size*> sizes_;
  std::vector<std::map<row, outcome>> known_;
  modelled_machine machine_;
  std::uint64_t searches_ = 0;  // each has its own seed
};

}  // namespace warptune::detail
