// Where an agent runs, as far as that decides with whom it shares cores and compiled variants.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <array>
#include <set>

#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

struct machine_info {
  std::string host;
  std::string cache;    // the compile cache's folder
  std::set<int> cores;  // that the agent may run on

  /// Whether each of two agents finds what the other has compiled.
  bool shares_cache_with(const machine_info& other) const { return host == other.host && cache == other.cache; }
};

inline machine_info this_machine(std::string cache) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  machine_info made{.host = host.data(), .cache = std::move(cache), .cores = {}};
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return made;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) made.cores.insert(static_cast<int>(core));
  }
  return made;
}

inline json to_wire(const machine_info& machine) {
  return {{"host", machine.host}, {"cache", machine.cache}, {"cores", machine.cores}};
}

inline machine_info machine_from_wire(const json& object) {
  return {.host = object.at("host"), .cache = object.at("cache"), .cores = object.at("cores")};
}

}  // namespace warptune::detail
