// Launches one candidate for a profiler: in this very process, and alone between its start and stop.
#pragma once

#include <warptune/detail/measure/workspace.hpp>

namespace warptune::detail {

inline outcome run_profiled(const backend_opener& open, const description& problem, const candidate& chosen) {
  return guarded([&] {
    const std::unique_ptr<backend> device = open();
    workspace place(*device, problem);
    footprint uses;
    place.select(chosen, uses);
    place.run_profiled();
    device->name_work("");
    return outcome{};
  });
}

}  // namespace warptune::detail
