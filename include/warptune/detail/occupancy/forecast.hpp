// What a launch would come to on a card, worked out with no device.
#pragma once

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/occupancy/shape_limits.hpp>
#include <warptune/occupancy/calculator.hpp>

namespace warptune::detail {

struct launch_forecast {
  shape size;  // fitted to the card
  kernel_needs needs;
  occupancy resident;
  std::string refusal;  // by the shape or the card's size; a block that fits no SM shows in `resident`
};

/// Before a kernel is compiled, its `resources` are all zero, which gives the most that the shape allows. With `sms` of
/// 0 the card is not known: a grid that follows it is then the smallest, and a cooperative one is given the benefit of
/// the doubt. Clusters are taken to lie anywhere, although a real device keeps each within one group of SMs.
inline launch_forecast forecast_launch(const architecture& arch, int sms, const shape& asked,
                                       const kernel_resources& resources = {}) {
  launch_forecast made{fitted(asked, 0, 0), {}, {}, ""};
  const auto excess = [&] { return shape_excesses(made.size, 0, arch.number, arch.shared_bytes_per_block()).text(); };
  made.refusal = excess();
  if (!made.refusal.empty()) return made;
  made.needs = {static_cast<int>(asked.block.count()), resources.registers, resources.shared_bytes, asked.shared_bytes,
                resources.barriers};
  made.resident = occupancy_of(arch, made.needs);
  if (made.resident.blocks_per_sm == 0) return made;
  const std::int64_t blocks = std::int64_t{made.resident.blocks_per_sm} * sms;
  const bool grid_known = sms > 0 || !follows_device(asked);
  made.size = grid_known ? fitted(asked, sms, blocks - blocks % asked.cluster.count()) : asked;
  made.refusal = adopt_cluster(made.size, resources.fixed_cluster);
  if (!grid_known) made.size = fitted(made.size, 0, 0);
  if (made.refusal.empty()) made.refusal = excess();
  if (made.refusal.empty() && sms > 0)
    made.refusal = residency_refusal(made.size, blocks - blocks % made.size.cluster.count());
  return made;
}

}  // namespace warptune::detail
