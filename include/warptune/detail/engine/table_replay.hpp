// Makes tables from recorded results with some sizes held out, and scores them at those.
//
// The search and the table are the live ones. They see only the results that they have paid for.
#pragma once

#include <warptune/detail/engine/modelled_machine.hpp>
#include <warptune/detail/engine/replay.hpp>
#include <warptune/detail/schedule/pipeline.hpp>
#include <warptune/detail/schedule/table_search.hpp>
#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/lookup.hpp>

namespace warptune::detail {

struct table_replay_options {
  search_request request;
  std::optional<table_budget> budget;  // with none, every result at the other sizes is given
  table_options table;
  std::string headers;  // a folder for each fold's header; may be empty
};

struct table_score {
  double untuned_fraction = 0;
  double untuned_p5 = 0;
  double stated_fraction = 0;  // the mean over the folds
  // The most in any fold.
  std::size_t configs = 0;
  std::uint64_t measurements = 0;
  std::size_t compiled = 0;
};

class table_replay {
 public:
  /// `runs` are of one kernel and device, and differ in their sizes.
  table_replay(const std::vector<run_results>& runs, table_replay_options options)
      : options_(std::move(options)), space_(distinct_configs(runs)) {
    schema_ = schema_of_configs(distinct_configs(runs));
    schema_.kernel = runs.front().front()->where.kernel;
    schema_.default_config = runs.front().front()->config;
    for (const field& each : runs.front().front()->where.problem) schema_.sizes.push_back(each.name);
    for (const run_results& run : runs) {
      recorded_size made{ordered_sizes(schema_, run.front()->where.problem)};
      for (const measurement* each : run) {
        made.results[row_of(each->config)] = each;
        if (each->result.time_ms > 0) made.best_ms = std::min(made.best_ms, each->result.time_ms);
      }
      if (made.best_ms < infinity) sizes_.push_back(std::move(made));
    }
    std::ranges::sort(sizes_, {}, &recorded_size::sizes);
    if (sizes_.size() < quality_folds)
      refuse("--table needs results at {} sizes or more, and there are {}", quality_folds, sizes_.size());
  }

  std::size_t sizes() const { return sizes_.size(); }
  std::uint64_t configs() const { return space_.size(); }

  table_score run(std::uint64_t seed) const {
    table_score score;
    std::vector<std::pair<double, double>> losses;
    for (std::size_t fold = 0; fold < quality_folds; ++fold) {
      std::vector<const recorded_size*> given;
      for (std::size_t s = 0; s < sizes_.size(); ++s) {
        if (s % quality_folds != fold) given.push_back(&sizes_[s]);
      }
      const record_set records = options_.budget ? searched(given, seed) : all_of(given);
      const kernel_table table = table_for(records, {schema_, {}}, {"", "", {}, false, options_.table});
      if (table.devices.empty()) refuse("no config that the search tried has a time");
      if (!options_.headers.empty())
        write_header(fmt::format("{}/seed_{}_fold_{}.hpp", options_.headers, seed, fold), {table}, "table");
      for (std::size_t s = fold; s < sizes_.size(); s += quality_folds)
        losses.emplace_back(loss_at(sizes_[s], table), 1);
      note_costs(score, records, table);
    }
    std::tie(score.untuned_fraction, score.untuned_p5) = shares_of(std::move(losses));
    return score;
  }

 private:
  struct recorded_size {
    size_row sizes;
    std::map<row, const measurement*> results = {};
    double best_ms = infinity;
  };

  /// Each with a time, if it has one anywhere.
  static run_results distinct_configs(const std::vector<run_results>& runs) {
    std::map<std::uint64_t, std::size_t> places;
    run_results distinct;
    for (const run_results& run : runs) {
      for (const measurement* each : run) {
        const auto [place, is_new] = places.try_emplace(fields_hash(each->config), distinct.size());
        if (is_new) distinct.push_back(each);
        if (distinct[place->second]->result.time_ms <= 0) distinct[place->second] = each;
      }
    }
    return distinct;
  }

  row row_of(const fields& config) const { return space_.space().values_of(space_.locator().find(config).value()); }

  /// As another tool's result, which belongs to no code and names no default config.
  static measurement replayed(measurement recorded) {
    recorded.where.code_hash.clear();
    if (recorded.where.source == origin::measured) recorded.where.source = origin::imported;
    return recorded;
  }

  static record_set all_of(const std::vector<const recorded_size*>& given) {
    record_set records;
    for (const recorded_size* each : given) {
      for (const auto& [config, result] : each->results) records.measurements.push_back(replayed(*result));
    }
    return records;
  }

  /// What a replayed search has paid for so far.
  struct purchases {
    std::vector<const recorded_size*> sizes;
    std::vector<std::map<row, outcome>> known;
    record_set records;
    std::uint64_t searches = 0;  // each has its own seed
  };

  record_set searched(const std::vector<const recorded_size*>& given, std::uint64_t seed) const {
    std::vector<timed_size> all;
    all.reserve(given.size());
    for (const recorded_size* each : given) all.push_back({each->sizes});
    purchases bought;
    std::vector<timed_size> spread;
    for (const std::size_t each : spread_order(all, options_.budget->sizes())) {
      spread.push_back(all[each]);
      bought.sizes.push_back(given[each]);
    }
    bought.known.resize(spread.size());
    // Four compilers, so that the search has to ask ahead as it does live.
    const auto launches = [&](std::size_t size, const row& config) {
      const std::optional<double> time = told_time(result_of(*bought.sizes[size], config));
      return time ? launch_times{*time} : launch_times{};
    };
    modelled_machine machine(
        {.jobs = 4,
         .compile_seconds =
             [](const std::vector<row>& variants) { return 1.3 + 0.3 * static_cast<double>(variants.size()); },
         .launches = launches,
         .default_launches = [&](std::size_t size) { return launch_times{std::min(bought.sizes[size]->best_ms, 1e3)}; },
         .counts_own_time = false});
    const table_device device{
        .known = [&](std::size_t size) -> const auto& { return bought.known[size]; },
        .measure = [&](const table_visit& next) { visit(bought, machine, next, seed); },
        .fit_together = [](const std::vector<size_order>& orders) { return orders.size() <= problems_together; }};
    table_search(std::move(spread), device, {},
                 options_.table.most_configs > 0 ? options_.table.most_configs : few_sizes)
        .run(*options_.budget);
    return std::move(bought.records);
  }

  /// A config that the file lacks at a size costs a measurement, and fails.
  static outcome result_of(const recorded_size& size, const row& config) {
    const auto found = size.results.find(config);
    return found != size.results.end() ? found->second->result : failed(status::launch_error, "it was not recorded");
  }

  static context context_of(const recorded_size& size) { return replayed(*size.results.begin()->second).where; }

  chosen_strategy strategy_for(const purchases& bought, const size_order& order, std::uint64_t seed) const {
    const auto context_now = [&] {
      const context where = context_of(*bought.sizes[order.size]);
      std::vector<run_results> runs = runs_of(bought.records, {});
      std::erase_if(runs, [&](const run_results& run) { return run.front()->where.repeats(where); });
      return search_context{&space_.space(), seed, nearest_priors(std::move(runs), where, space_.locator())};
    };
    return choose_strategy(order.adapted(options_.request), space_.space(), seed, context_now);
  }

  void visit(purchases& bought, modelled_machine& machine, const table_visit& next, std::uint64_t seed) const {
    std::list<problem_search> problems;
    for (const size_order& order : next.orders) {
      problem_search& search = problems.emplace_back(order.size, space_.space(),
                                                     strategy_for(bought, order, random_bits(seed, bought.searches++)));
      for (const auto& [config, result] : bought.known[order.size]) {
        search.charge(config);
        search.learn(config, result);
      }
      order.place(search);
    }
    const auto keep = [&](const measured_config& each) {
      const recorded_size& recorded = *bought.sizes[each.problem];
      const outcome& result = bought.known[each.problem][each.values] = result_of(recorded, each.values);
      bought.records.measurements.push_back({context_of(recorded), space_.fields_of(each.values), result, {}});
      return result;
    };
    const pipeline_hooks hooks{.now = [&] { return machine.now(); }, .keep = keep, .interrupted = [] { return false; }};
    pipeline(problems, machine, hooks, &machine, {.most_variants = next.most_variants}).run({});
  }

  double loss_at(const recorded_size& size, const kernel_table& table) const {
    const looked_up found = look_up(table, table.devices.front().device, size.sizes);
    return loss_of({0, result_of(size, row_of(table.configs[found.config].values)).time_ms}, size.best_ms);
  }

  static void note_costs(table_score& score, const record_set& records, const kernel_table& table) {
    std::set<std::uint64_t> variants;
    std::uint64_t measurements = 0;
    for (const measurement& each : records.measurements) {
      variants.insert(fields_hash(each.config));
      measurements += each.result.state != status::pruned ? 1U : 0U;
    }
    score.configs = std::max(score.configs, table.configs.size());
    score.measurements = std::max(score.measurements, measurements);
    score.compiled = std::max(score.compiled, variants.size());
    if (const auto& learned = table.devices.front().learned)
      score.stated_fraction += learned->quality.untuned / quality_folds;
  }

  table_replay_options options_;
  recorded_space space_;
  kernel_schema schema_;
  std::vector<recorded_size> sizes_;
};

}  // namespace warptune::detail
