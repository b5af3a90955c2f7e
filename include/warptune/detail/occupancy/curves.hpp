// Occupancy as each resource varies and the others stay.
#pragma once

#include <warptune/detail/occupancy/advice.hpp>

namespace warptune::detail {

struct curve {
  std::string title;
  double unit = 1;  // of the axis's labels
  std::vector<std::pair<std::int64_t, double>>
      steps;  // each percentage holds above the step before, up to its own value
  std::int64_t own = 0;
  double own_percent = 0;

  std::int64_t last() const { return steps.back().first; }
  std::string label(std::int64_t value) const { return fmt::format("{:.4g}", static_cast<double>(value) / unit); }
  double at(std::int64_t value) const {
    const auto found = std::find_if(steps.begin(), steps.end(), [&](const auto& each) { return each.first >= value; });
    return found == steps.end() ? 0 : found->second;
  }
};

inline std::vector<curve> curves_of(const architecture& arch, const kernel_needs& needs) {
  const auto trace = [&](const char* title, double unit, std::int64_t own, int step, int most, auto vary) {
    curve made{title, unit, {}, own, occupancy_of(arch, needs).percent};
    for (int value = step; value < most + step; value += step) {
      kernel_needs varied = needs;
      vary(varied, std::min(value, most));
      const double percent = occupancy_of(arch, varied).percent;
      if (!made.steps.empty() && made.steps.back().second == percent) made.steps.pop_back();
      made.steps.emplace_back(std::min(value, most), percent);
    }
    return made;
  };
  const auto set_shared = [](kernel_needs& each, int value) {
    each.static_shared_bytes = 0;
    each.dynamic_shared_bytes = value;
  };
  return {trace("Threads per block", 1, needs.block, 32, architecture::threads_per_block,
                [](kernel_needs& each, int value) { each.block = value; }),
          trace("Registers per thread", 1, needs.registers, 8, architecture::registers_per_thread,
                [](kernel_needs& each, int value) { each.registers = value; }),
          trace("Shared memory per block, KiB", 1024, needs.shared_bytes(), 128, arch.shared_bytes_per_block(),
                set_shared)};
}

}  // namespace warptune::detail
