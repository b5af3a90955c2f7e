// The smallest changes that bring a kernel to a target occupancy, and the room left before the next cliff.
#pragma once

#include <warptune/detail/occupancy/floor.hpp>
#include <warptune/detail/occupancy/shape_limits.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/occupancy/calculator.hpp>

namespace warptune::detail {

/// "66.7%".
inline std::string percent_text(double percent) { return fmt::format("{:g}%", std::round(percent * 10) / 10); }

inline std::vector<std::string> limiters_of(const occupancy& now) {
  const block_limits& all = now.limits;
  std::vector<std::string> names;
  for (const auto& [name, limit] : {std::pair{"warps", all.warps},
                                    {"registers", all.registers},
                                    {"shared_memory", all.shared_memory},
                                    {"blocks", all.blocks},
                                    {"barriers", all.barriers}}) {
    if (limit == now.blocks_per_sm) names.emplace_back(name);
  }
  return names;
}

/// The most of each resource with which an SM still holds `blocks` blocks. Negative if no amount would do.
struct allowance {
  int registers = architecture::registers_per_thread;
  std::int64_t shared_bytes = 0;
};

inline allowance allowance_for(const architecture& arch, kernel_needs needs, int blocks) {
  allowance most;
  const int warps = blocks * tiles(needs.block, architecture::warp_size);
  while (most.registers > 0 && warps_by_registers(most.registers) < warps) --most.registers;
  needs.static_shared_bytes = 0;
  needs.dynamic_shared_bytes = arch.shared_bytes_per_sm / blocks / 128 * 128;
  while (needs.dynamic_shared_bytes >= 0 && blocks_by_shared_memory(arch, needs) < blocks)
    needs.dynamic_shared_bytes -= 128;
  most.shared_bytes = needs.dynamic_shared_bytes;
  return most;
}

/// Each need beside its limit; empty if the kernel can launch.
inline std::string launch_refusal(const architecture& arch, const kernel_needs& needs) {
  excesses found;
  found.check("threads per block", needs.block, architecture::threads_per_block);
  if (occupancy_of(arch, needs).limits.registers == 0) {
    const int most = allowance_for(arch, needs, 1).registers;
    found.check("registers per thread", needs.registers, most,
                most < architecture::registers_per_thread ? fmt::format(" in a block of {}", needs.block) : "");
  }
  found.check("bytes of shared memory", needs.shared_bytes(), arch.shared_bytes_per_block());
  return found.text();
}

struct change {
  kernel_needs after;
  std::string text;
  double percent = 0;
};

class adviser {
 public:
  adviser(const architecture& arch, const kernel_needs& needs, double target)
      : arch_(arch), needs_(needs), target_(target) {}

  /// Alternatives, each enough alone: fewer resources in this block; the nearest smaller and larger block that need
  /// no other change; and another block with fewer resources, where that asks clearly less of them.
  std::vector<change> changes() const {
    if (meets(occupancy_of(arch_, needs_).percent, target_)) return {};
    const std::optional<kernel_needs> same = trimmed_for(needs_.block);
    std::optional<kernel_needs> smaller;
    std::optional<kernel_needs> larger;
    std::optional<kernel_needs> mixed;
    for (int block = 32; block <= architecture::threads_per_block; block += 32) {
      const std::optional<kernel_needs> other = block == needs_.block ? std::nullopt : trimmed_for(block);
      if (!other) continue;
      if (cut(*other) == 0 && block < needs_.block) smaller = other;
      if (cut(*other) == 0 && block > needs_.block && !larger) larger = other;
      if (!mixed || cost(*other) < cost(*mixed)) mixed = other;
    }
    if (smaller || larger || (same && mixed && cost(*mixed) >= cost(*same))) mixed.reset();
    std::vector<change> all;
    for (const auto& each : {same, smaller, larger, mixed}) {
      if (each) all.push_back(worded(*each));
    }
    return all;
  }

 private:
  /// The needs in blocks of `block`, with each resource cut just as far as the target requires.
  std::optional<kernel_needs> trimmed_for(int block) const {
    kernel_needs after = needs_;
    after.block = block;
    const double share = 100.0 * tiles(block, architecture::warp_size) / arch_.warps_per_sm();
    int blocks = 1;
    while (!meets(share * blocks, target_)) ++blocks;
    if (occupancy_of(arch_, {.block = block}).blocks_per_sm < blocks) return std::nullopt;
    if (blocks_by_shared_memory(arch_, after) < blocks) after.carveout_percent = 100;
    const allowance most = allowance_for(arch_, after, blocks);
    after.registers = std::min(after.registers, most.registers);
    after.static_shared_bytes = std::min(after.static_shared_bytes, most.shared_bytes);
    after.dynamic_shared_bytes = std::min(after.dynamic_shared_bytes, most.shared_bytes - after.static_shared_bytes);
    if (arch_.barriers_per_sm > 0) after.barriers = std::min(after.barriers, arch_.barriers_per_sm / blocks);
    return after;
  }

  /// The shares of the resources that have to go, added up.
  double cut(const kernel_needs& after) const {
    const auto share = [](auto now, auto then) {
      return now == then ? 0 : 1 - static_cast<double>(then) / static_cast<double>(now);
    };
    return share(needs_.registers, after.registers) + share(needs_.shared_bytes(), after.shared_bytes()) +
           share(needs_.barriers, after.barriers);
  }

  /// Doubling the block counts as much as giving up a fifth of a resource.
  double cost(const kernel_needs& after) const {
    return cut(after) + 0.2 * std::abs(std::log2(1.0 * after.block / needs_.block));
  }

  change worded(const kernel_needs& after) const {
    std::vector<std::string> parts;
    if (after.block != needs_.block) parts.push_back(fmt::format("a block of {} (now {})", after.block, needs_.block));
    if (after.registers != needs_.registers)
      parts.push_back(fmt::format("at most {} registers (now {})", after.registers, needs_.registers));
    if (after.shared_bytes() != needs_.shared_bytes()) {
      parts.push_back(fmt::format("{} fewer bytes of shared memory (at most {})",
                                  grouped(needs_.shared_bytes() - after.shared_bytes()),
                                  grouped(after.shared_bytes())));
    }
    if (after.barriers != needs_.barriers)
      parts.push_back(fmt::format("at most {} (now {})", counted(after.barriers, "barrier"), needs_.barriers));
    if (after.carveout_percent != needs_.carveout_percent)
      parts.push_back(fmt::format("a carve-out of 100% (now {}%)", needs_.carveout_percent));
    const double percent = occupancy_of(arch_, after).percent;
    return {after, fmt::format("{} gives {}", joined(parts, " with "), percent_text(percent)), percent};
  }

  architecture arch_;
  kernel_needs needs_;
  double target_;
};

/// With no target, advice aims one warp higher, which is the next step up or, from nothing, a launch.
inline std::vector<change> advise(const architecture& arch, const kernel_needs& needs, std::optional<double> target) {
  const double next = 100.0 * (occupancy_of(arch, needs).warps_per_sm + 1) / arch.warps_per_sm();
  return adviser(arch, needs, std::min(100.0, target.value_or(next))).changes();
}

}  // namespace warptune::detail
