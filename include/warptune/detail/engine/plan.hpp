// What the compiler and the calculator say of each candidate, with no device.
#pragma once

#include <warptune/detail/kernels/variant_source.hpp>
#include <warptune/detail/occupancy/advice.hpp>
#include <warptune/detail/occupancy/forecast.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/search/sweep.hpp>

namespace warptune::detail {

struct planned_candidate {
  row values;
  std::optional<kernel_resources> resources;  // absent if it was not compiled, or is not one kernel
  shape size;                                 // fitted to the card
  occupancy resident;
  std::string pruned;  // why; empty if it stays
  std::optional<std::size_t> same_as;
  bool unbeaten = false;

  std::int64_t spill_bytes() const {
    return resources->spill_store_bytes.value_or(0) + resources->spill_load_bytes.value_or(0);
  }
  std::int64_t shared_bytes() const { return (resources ? resources->shared_bytes : 0) + size.shared_bytes; }
};

struct kernel_plan {
  const kernel_entry* entry;
  std::optional<named_architecture> arch;  // absent for the host
  std::uint64_t configs = 0;
  std::uint64_t compiled = 0;
  std::vector<planned_candidate> candidates;  // the default config first
  cuda_target compiled_for = {};
};

struct plan_options {
  double least_occupancy = 0;
  std::uint64_t budget = 256;
  std::uint64_t seed = 1;
  std::size_t jobs = 0;
};

/// The machine code that the application would load. If the build has none for `arch`, the plan is for adding it.
inline cuda_target planned_target(const build_info& build, const named_architecture& arch) {
  const std::optional<cuda_target> loaded = loaded_target(build, arch.limits.number);
  if (!arch.suffix.empty() || !loaded || (loaded->real_arch.empty() && loaded->number() != arch.limits.number))
    return plain_target(arch.name().substr(3));
  return target_for(build, arch.limits.number);
}

class planner {
 public:
  /// Launch shapes are those of the kernel's first problem.
  planner(const kernel_entry& entry, const build_info& build, const std::optional<named_architecture>& arch,
          const plan_options& options)
      : build_(&build),
        options_(options),
        problem_(describe(entry.kernel, entry.problems.front().sizes)),
        plan_{&entry, arch, 0, 0, {}} {}

  kernel_plan run() && {
    list_candidates();
    const bool one_host_function = !problem_.shape_for && !kernel().on_demand() &&
                                   std::ranges::all_of(kernel().space().parameters, &parameter_view::is_run_time);
    if (!plan_.arch || one_host_function) return std::move(plan_);
    std::vector<row> wanted;
    for (planned_candidate& each : plan_.candidates) {
      prune_by_config(each);
      if (each.pruned.empty()) wanted.push_back(kernel().variant_of(each.values));
    }
    plan_.compiled_for = planned_target(*build_, *plan_.arch);
    variant_compiler compiler(recipe_for(*plan_.entry, *build_, plan_.compiled_for), {options_.jobs});
    compiler.request(wanted);
    for (planned_candidate& each : plan_.candidates) {
      if (each.pruned.empty()) judge(each, compiler.get(kernel().variant_of(each.values)));
    }
    plan_.compiled = compiler.compiled();
    compare_candidates();
    return std::move(plan_);
  }

 private:
  const kernel_view& kernel() const { return plan_.entry->kernel; }

  void list_candidates() {
    const search_space space = kernel().configs_for(problem_);
    plan_.configs = space.size();
    std::set<row> others;
    shuffled_points order(space, options_.seed);
    for (auto next = order.next(); next && others.size() + 1 < options_.budget; next = order.next()) {
      if (space.values_of(*next) != kernel().space().default_config) others.insert(space.values_of(*next));
    }
    plan_.candidates.emplace_back().values = kernel().space().default_config;
    for (const row& each : others) plan_.candidates.emplace_back().values = each;
  }

  launch_forecast forecast(const planned_candidate& each, const kernel_resources& resources) const {
    return forecast_launch(plan_.arch->limits, plan_.arch->sms, shape_of(kernel(), problem_, each.values.data()),
                           resources);
  }

  void prune_by_config(planned_candidate& each) const {
    if (problem_.shape_for) {
      const launch_forecast best_case = forecast(each, {});
      std::tie(each.size, each.pruned) = std::tie(best_case.size, best_case.refusal);
    }
    if (!kernel().space().builds_for(each.values.data(), plan_.arch->limits.number))
      each.pruned = "only_on() leaves it out";
  }

  void judge(planned_candidate& each, const compiled_variant& compiled) const {
    if (!compiled.failure.empty()) each.pruned = "does not compile: " + compiled.failure;
    if (!compiled.failure.empty() || !problem_.shape_for) return;
    each.resources = compiled.resources;
    const architecture& limits = plan_.arch->limits;
    const launch_forecast launch = forecast(each, compiled.resources);
    const kernel_needs& needs = launch.needs;
    each.size = launch.size;
    excesses bound;
    if (compiled.resources.launch_bound > 0)
      bound.check("threads per block", needs.block, compiled.resources.launch_bound, " by its launch bounds");
    each.pruned = bound.empty() ? launch_refusal(limits, needs) : bound.text();
    if (each.pruned.empty()) each.pruned = launch.refusal;
    if (!each.pruned.empty()) return;
    each.resident = launch.resident;
    if (meets(each.resident.percent, options_.least_occupancy)) return;
    each.pruned = fmt::format("under {}; {}", percent_text(options_.least_occupancy),
                              advise(limits, needs, options_.least_occupancy).at(0).text);
  }

  void compare_candidates() {
    std::vector<planned_candidate*> staying;
    std::map<std::uint64_t, std::size_t> first_with;
    for (std::size_t i = 0; i < plan_.candidates.size(); ++i) {
      planned_candidate& each = plan_.candidates[i];
      if (!each.pruned.empty() || !each.resources) continue;
      staying.push_back(&each);
      const std::uint64_t identity =
          launch_identity(each.resources->code_hash, {&problem_}, kernel().config_bytes(each.values.data()).data());
      if (identity != 0 && !first_with.emplace(identity, i).second) each.same_as = first_with[identity];
    }
    for (planned_candidate* each : staying) {
      each->unbeaten = std::none_of(staying.begin(), staying.end(), [&](const planned_candidate* other) {
        const int more_warps = other->resident.warps_per_sm - each->resident.warps_per_sm;
        const std::int64_t fewer_spills = each->spill_bytes() - other->spill_bytes();
        return more_warps >= 0 && fewer_spills >= 0 && (more_warps > 0 || fewer_spills > 0);
      });
    }
  }

  const build_info* build_;
  plan_options options_;
  description problem_;
  kernel_plan plan_;
};

/// A guess for an architecture that nobody has measured: the unbeaten candidate that spills least, and of equals the
/// one that differs least from the default config. Null if none stays.
inline const planned_candidate* estimated_winner(const kernel_plan& plan, const description& problem) {
  const planned_candidate* best = nullptr;
  const auto rank = [&](const planned_candidate& each) {
    return std::tuple(each.spill_bytes(), -each.resident.warps_per_sm, plan.entry->kernel.changes_in(each.values));
  };
  for (const planned_candidate& each : plan.candidates) {
    if (!each.pruned.empty() || !each.resources) continue;
    const auto config = plan.entry->kernel.config_bytes(each.values.data());
    const launch_forecast launch = forecast_launch(
        plan.arch->limits, plan.arch->sms, shape_of(plan.entry->kernel, problem, each.values.data()), *each.resources);
    const bool runs = valid_at(problem, config.data()) && launch.refusal.empty() && launch.resident.blocks_per_sm > 0;
    if (runs && (best == nullptr || rank(each) < rank(*best))) best = &each;
  }
  return best;
}

}  // namespace warptune::detail
