// The configs that could take a winner's place where it cannot launch.
#pragma once

#include <bit>

#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/table/winners.hpp>

namespace warptune::detail {

/// A config that needs as much of everything as a faster one would not fit where that one does not.
inline bool needs_no_less(const footprint& slower, const footprint& faster) {
  return slower.block > 0 && slower.shared_bytes() >= faster.shared_bytes() && slower.block >= faster.block &&
         slower.grid >= faster.grid;
}

/// The configs that are faster than the default config, the fastest first: the other finalists, and then a few from the
/// search. Trying one costs a compile, so past the fourth of those, only ranks that are powers of two are kept.
inline std::vector<contender> runners_up_of(const winner& at, const contender& chosen, const kernel_schema& schema,
                                            current_configs& configs) {
  constexpr double clear_gain = 1.05;
  const contender* default_config = find_contender(at.contenders, fields_key(schema.default_config));
  if (at.where.how.validation == validation_need::unstated) return {};
  std::vector<contender> all;
  std::ranges::copy_if(at.contenders, std::back_inserter(all), [&](const contender& each) {
    return at.decided && default_config != nullptr && each.config != chosen.config &&
           each.time_ms < default_config->time_ms;
  });

  run_results ranked;
  std::ranges::copy_if(at.run, std::back_inserter(ranked), [&](const measurement* each) {
    const outcome& result = each->result;
    return has_stable_time(result) && result.anchor_ms > clear_gain * result.time_ms() && configs.find(each->config);
  });
  std::ranges::sort(
      ranked, {}, [](const measurement* each) { return std::pair(each->result.time_ms(), fields_key(each->config)); });
  std::vector<footprint> faster;
  unsigned rank = 0;
  for (const measurement* each : ranked) {
    const outcome& result = each->result;
    if (std::ranges::any_of(faster, [&](const footprint& other) { return needs_no_less(result.uses, other); }))
      continue;
    faster.push_back(result.uses);
    const fields& config = configs[*configs.find(each->config)];
    if (config == chosen.config || (at.decided && find_contender(at.contenders, fields_key(config)) != nullptr))
      continue;
    ++rank;
    if (rank > 4 && !std::has_single_bit(rank)) continue;
    all.push_back(unconfirmed_contender(config, *each, at.baseline));
  }
  return all;
}

}  // namespace warptune::detail
