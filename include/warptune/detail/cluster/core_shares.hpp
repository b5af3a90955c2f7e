// Divides each machine's cores among its agents, so that together they run one compiler for each core.
#pragma once

#include <span>

#include <warptune/detail/cluster/agent_link.hpp>

namespace warptune::detail {

using agent_list = std::vector<agent_link*>;

/// The agents that find each other's variants, with each list in the order of `agents`.
inline std::vector<agent_list> group_by_cache(const agent_list& agents) {
  std::vector<agent_list> pools;
  for (agent_link* each : agents) {
    const auto same = std::ranges::find_if(
        pools, [&](const agent_list& pool) { return pool.front()->machine.shares_cache_with(each->machine); });
    (same != pools.end() ? *same : pools.emplace_back()).push_back(each);
  }
  return pools;
}

/// The first parts take the remainder.
inline std::size_t even_share(std::size_t total, std::size_t parts, std::size_t part) {
  return total / parts + (part < total % parts ? 1 : 0);
}

inline std::size_t cores_of(const std::vector<agent_list>& pools) {
  std::set<int> cores;
  for (const agent_list& pool : pools) {
    for (const agent_link* each : pool) cores.insert(each->machine.cores.begin(), each->machine.cores.end());
  }
  return cores.size();
}

/// Each of `kinds` is the agents of one kind of device, which has its own variants and so its own pool on a machine.
/// A machine's pools split its `jobs`, or with 0 its cores, and each has at least one. A pool's jobs are spread over
/// its agents, since a launcher may have bound each to other cores.
inline void share_cores(std::span<const agent_list> kinds, std::size_t jobs) {
  std::map<std::string, std::vector<agent_list>> pools_by_host;
  for (const agent_list& kind : kinds) {
    for (const agent_list& pool : group_by_cache(kind)) pools_by_host[pool.front()->machine.host].push_back(pool);
  }
  for (const auto& [host, pools] : pools_by_host) {
    const std::size_t total = jobs > 0 ? jobs : cores_of(pools);
    for (std::size_t p = 0; p < pools.size(); ++p) {
      const std::size_t own = std::max<std::size_t>(even_share(total, pools.size(), p), 1);
      for (std::size_t a = 0; a < pools[p].size(); ++a) pools[p][a]->set_jobs(even_share(own, pools[p].size(), a));
    }
  }
}

}  // namespace warptune::detail
