// The configs that one problem has asked for and that no device has yet, by the state of their variants.
#pragma once

#include <deque>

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

  config_market market;
  compiler_pool* pool;
  std::deque<row> compiling;  // or waiting for a compiler
  std::deque<row> ready;
  std::uint64_t turns = 0;  // at asking for a compile
  double device_seconds = 0;
  bool default_sent = false;
  bool took_own = false;      // the last that it measured was from `ready`
  bool nothing_left = false;  // to compile
};

}  // namespace warptune::detail
