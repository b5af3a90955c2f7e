// Holds one problem's configs from when they are asked for until they go to a device: first `compiling`, then `ready`.
#pragma once

#include <deque>
#include <numeric>
#include <set>

#include <warptune/detail/schedule/config_selector.hpp>

namespace warptune::detail {

/// A config whose compile has failed is ready too: the device gives that failure as its result.
inline bool has_compile_ended(code_state state) { return state == code_state::ready || state == code_state::failed; }

struct problem_queue {
  /// With no `compilers`, every config is ready.
  problem_queue(problem_search& searched, compiler_pool* compilers) : selector(searched, compilers), pool(compilers) {}

  problem_search& search() const { return selector.search(); }
  bool learns() const { return search().driver().learns(); }

  /// Adds a config to `ready` or to `compiling`, and returns the state of its variant. It starts no compile.
  code_state add(row config) {
    code_state state = code_state::ready;
    if (pool != nullptr) state = pool->state_of(config);
    if (has_compile_ended(state)) {
      ready.push_back(std::move(config));
    } else {
      compiling.push_back(std::move(config));
    }
    return state;
  }

  /// Moves the configs whose compiles have ended to `ready`.
  void refresh() {
    std::deque<row> waiting;
    waiting.swap(compiling);
    for (row& config : waiting) add(std::move(config));
  }

  /// Takes a config out of `ready`. Nothing if it is not there.
  std::optional<row> take(const row& config) {
    const auto found = std::ranges::find(ready, config);
    if (found == ready.end()) return std::nullopt;
    row taken = std::move(*found);
    ready.erase(found);
    return taken;
  }

  /// Sorts the ready configs by their expected gain for their time on the device. Initial configs stay first.
  void rank_ready(const cost_terms& terms) {
    cost_aware_strategy* model = search().driver().cost_aware();
    if (model == nullptr) return;
    const auto is_initial = [&](const row& each) { return initial_configs.contains(each); };
    const auto others = std::ranges::stable_partition(ready, is_initial);
    if (others.size() < 2) return;

    std::vector<point> configs;
    for (const row& each : others) configs.push_back(search().point_of(each).value());
    const auto device_cost = [&](point /*config*/, double slowdown) { return terms.factor_for(slowdown); };
    const std::vector<double> scores = model->scores_per_cost(configs, device_cost);
    WARPTUNE_ASSERT(scores.size() == configs.size(), "the model scores every config that it is given");

    std::vector<std::size_t> order(configs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return scores[i]; });
    const auto config_at = [&](std::size_t i) { return search().space().values_of(configs[i]); };
    std::ranges::transform(order, others.begin(), config_at);
  }

  bool can_withdraw() const {
    return search().driver().cost_aware() != nullptr && !ready.empty() && !initial_configs.contains(ready.back());
  }

  /// Gives the last of the ready configs back to the strategy, which may ask for it again. Its variant stays compiled.
  void withdraw_last() {
    WARPTUNE_ASSERT(can_withdraw(), "only a ready config that a model has chosen is withdrawn");
    search().withdraw(ready.back());
    ready.pop_back();
    has_nothing_to_compile = false;
    ++withdrawn;
  }

  config_selector selector;
  compiler_pool* pool;
  std::deque<row> compiling;  // their variants are being compiled, or wait for a compiler
  std::deque<row> ready;
  std::set<row> initial_configs;  // these are measured whatever the model expects of them
  std::uint64_t withdrawn = 0;
  std::uint64_t compile_turns = 0;  // how often it was asked to add to a batch
  double device_seconds = 0;
  bool default_sent = false;
  bool last_was_ready = false;          // its latest config came from `ready`, and was not picked among the compiled
  bool has_nothing_to_compile = false;  // its latest turn gave no config
};

}  // namespace warptune::detail
