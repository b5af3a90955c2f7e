// The configs that one problem has asked for and that no device has yet, by the state of their variants.
#pragma once

#include <deque>
#include <numeric>
#include <set>

#include <warptune/detail/schedule/config_market.hpp>

namespace warptune::detail {

struct problem_queue {
  /// With no `compilers`, every config is ready.
  problem_queue(problem_search& searched, compiler_pool* compilers) : market(searched, compilers), pool(compilers) {}

  problem_search& search() const { return market.search(); }

  /// Files a config under the state of its variant. True if that is absent.
  bool hold(row config) {
    const code_state state = pool != nullptr ? pool->state_of(config) : code_state::ready;
    (state >= code_state::ready ? ready : compiling).push_back(std::move(config));
    return state == code_state::absent;
  }

  /// After compiles have ended.
  void refile() {
    for (row& config : std::exchange(compiling, {})) hold(std::move(config));
  }

  /// Nothing if the config is not ready.
  std::optional<row> take(const row& config) {
    const auto found = std::ranges::find(ready, config);
    if (found == ready.end()) return std::nullopt;
    row taken = std::move(*found);
    ready.erase(found);
    return taken;
  }

  /// Puts the ready configs in the order of what they promise now, for their time on the device. Openings stay first.
  void rank_ready(const price_terms& terms) {
    priced_strategy* model = search().driver().priced();
    if (model == nullptr) return;
    const auto chosen = std::ranges::stable_partition(ready, [&](const row& each) { return openings.contains(each); });
    if (chosen.size() < 2) return;
    std::vector<point> configs;
    for (const row& each : chosen) configs.push_back(search().point_of(each).value());
    const std::vector<double> scores =
        model->appraise(configs, [&](point /*config*/, double slowness) { return terms.factor_for(slowness); });
    std::vector<std::size_t> order(configs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return scores[i]; });
    std::ranges::transform(order, chosen.begin(),
                           [&](std::size_t i) { return search().space().values_of(configs[i]); });
  }

  bool can_withdraw() const {
    return search().driver().priced() != nullptr && !ready.empty() && !openings.contains(ready.back());
  }

  /// Gives the last of the ready configs back to the strategy, which may ask for it again. Its variant stays compiled.
  void withdraw_last() {
    search().withdraw(ready.back());
    ready.pop_back();
    nothing_left = false;
    ++withdrawn;
  }

  config_market market;
  compiler_pool* pool;
  std::deque<row> compiling;  // or waiting for a compiler
  std::deque<row> ready;
  std::set<row> openings;  // which are measured whatever they promise
  std::uint64_t withdrawn = 0;
  std::uint64_t turns = 0;  // at asking for a compile
  double device_seconds = 0;
  bool default_sent = false;
  bool took_own = false;      // the last that it measured was from `ready`
  bool nothing_left = false;  // to compile
};

}  // namespace warptune::detail
