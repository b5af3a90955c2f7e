// What a live search is given: the configs that can launch, its priors, and the facts that cost no measurement.
#pragma once

#include <warptune/detail/occupancy/forecast.hpp>
#include <warptune/detail/tuning/priors.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

/// Where variants cost a compile, those that the config alone rules out never enter the search.
inline search_space searched_space(const kernel_view& kernel, const description& problem, const device_info& device,
                                   double floor, shard_spec shard = {}) {
  const architecture* arch = find_architecture(device.arch);
  std::vector<space_rule> rules;
  if (shard.count > 1) {
    rules.push_back(
        {~std::uint32_t{0}, [shard, &default_config = kernel.space().default_config](const std::int64_t* values) {
           return shard.holds({values, default_config.size()}, default_config);
         }});
  }
  if (!kernel.on_demand() || arch == nullptr) return kernel.configs_for(problem, rules);
  const auto can_launch = [&kernel, &problem, arch, sms = device.sms, floor](const std::int64_t* values) {
    if (!kernel.space().builds_for(values, arch->number)) return false;
    if (!problem.shape_for) return true;
    const launch_forecast best_case = forecast_launch(*arch, sms, shape_of(kernel, problem, values));
    return best_case.refusal.empty() && meets(best_case.resident.percent, floor);
  };
  rules.push_back({~std::uint32_t{0}, can_launch});
  return kernel.configs_for(problem, rules);
}

inline search_space searched_space(const problem_state& work, shard_spec shard) {
  return searched_space(work.kernel(), work.described(), work.where().device, work.options().least_occupancy, shard);
}

/// Block, grid and shared memory follow from the config. Registers and static shared memory are known where some run
/// on this architecture has recorded them; elsewhere the occupancy is the most that the shape allows.
inline std::function<std::vector<double>(point)> launch_facts(const problem_state& work, const description& problem,
                                                              const search_space& space,
                                                              const std::vector<run_results>& runs,
                                                              const config_locator& locator) {
  const architecture* arch = find_architecture(work.where().device.arch);
  if (arch == nullptr || !problem.shape_for) return {};
  std::unordered_map<point, footprint> known;
  for (const run_results& run : runs) {
    for (const measurement* each : run) {
      if (each->where.kernel.keys() != work.where().kernel.keys()) continue;
      if (each->where.device.arch != arch->number || each->result.uses.registers == 0) continue;
      if (const auto config = locator.find(each->config)) known[*config] = each->result.uses;
    }
  }
  return [&work, &problem, &space, arch, known = std::move(known)](point config) {
    const auto found = known.find(config);
    kernel_resources uses;
    if (found != known.end())
      std::tie(uses.registers, uses.shared_bytes) =
          std::tie(found->second.registers, found->second.static_shared_bytes);
    const launch_forecast launch = forecast_launch(
        *arch, work.where().device.sms, shape_of(work.kernel(), problem, space.values_of(config).data()), uses);
    const auto log = [](auto count) { return std::log2(1 + std::abs(static_cast<double>(count))); };
    return std::vector<double>{log(std::clamp<std::int64_t>(launch.size.block.count(), 1, 2048)),
                               log(launch.size.grid.count()), log(launch.size.shared_bytes), launch.resident.percent,
                               found != known.end() ? log(uses.registers) : std::nan("")};
  };
}

inline search_context context_for(const problem_state& work, const search_space& space, std::uint64_t seed) {
  search_context made{.space = &space, .seed = seed};
  const run_context& sources = work.on();
  std::vector<run_results> runs;
  if (work.options().search.transfer) runs = runs_of(sources.store.records(), {.kernel = work.kernel().id().name()});
  for (const record_set& each : sources.priors) {
    for (run_results& run : prior_runs(each, work.kernel().id())) runs.push_back(std::move(run));
  }
  const std::vector<parameter> parameters = parameters_of_row(work.kernel());
  const config_locator locator(space, parameters, space.point_of(work.kernel().space().default_config));
  std::erase_if(runs, [&](const run_results& run) {
    const context& other = run.front()->where;
    return other.key() == work.where().key() || (other.source == origin::simulated && !work.where().device.simulated);
  });
  made.features = launch_facts(work, work.described(), space, runs, locator);
  made.priors = nearest_priors(std::move(runs), work.where(), locator);
  return made;
}

}  // namespace warptune::detail
