// tune_NAME plan: its options, its table and JSON, and the estimated header.
#pragma once

#include <warptune/detail/bounds/bounds_search.hpp>
#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/engine/plan.hpp>
#include <warptune/detail/kernels/fallbacks.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/detail/table/reach.hpp>

namespace warptune::detail {

/// A grid that follows the device is known only for a named card.
inline std::optional<std::int64_t> planned_grid(const kernel_plan& plan, const planned_candidate& each) {
  return plan.arch->sms > 0 || !follows_device(each.size) ? std::optional(each.size.grid.count()) : std::nullopt;
}

inline json candidate_json(const kernel_plan& plan, const planned_candidate& each) {
  const kernel_view& kernel = plan.entry->kernel;
  json entry = {{"config", encode(kernel.to_fields(each.values))},
                {"registers", nullptr},
                {"shared_bytes", nullptr},
                {"occupancy_percent", each.pruned.empty() ? json() : json(0)},
                {"pruned", !each.pruned.empty()}};
  if (!each.pruned.empty()) entry["reason"] = each.pruned;
  if (!each.resources) return entry;
  const std::optional<std::int64_t> grid = planned_grid(plan, each);
  entry.update({{"registers", each.resources->registers},
                {"shared_bytes", each.shared_bytes()},
                {"occupancy_percent", each.resident.percent},
                {"block", each.size.block.count()},
                {"grid", grid ? json(*grid) : json()},
                {"cluster", each.size.cluster.count()},
                {"cooperative", each.size.cooperative},
                {"static_shared_bytes", each.resources->shared_bytes},
                {"dynamic_shared_bytes", each.size.shared_bytes},
                {"stack_bytes", each.resources->stack_bytes},
                {"spill_bytes", each.spill_bytes()},
                {"blocks_per_sm", each.resident.blocks_per_sm},
                {"limited_by", limiters_of(each.resident)},
                {"unbeaten", each.unbeaten}});
  if (each.same_as) entry["same_as"] = encode(kernel.to_fields(plan.candidates[*each.same_as].values));
  return entry;
}

inline std::int64_t staying_in(const kernel_plan& plan) {
  return std::count_if(plan.candidates.begin(), plan.candidates.end(),
                       [](const auto& each) { return each.pruned.empty(); });
}

inline std::string plan_text(const kernel_plan& plan) {
  const kernel_view& kernel = plan.entry->kernel;
  const bool kernels = plan.entry->has_occupancy();
  std::vector<std::vector<std::string>> rows = {{"#"}};
  const bool in_one_column = !kernel.alternatives().empty();
  if (in_one_column) rows[0].emplace_back("config");
  for (const parameter_view& each : kernel.space().parameters) {
    if (!in_one_column) rows[0].emplace_back(each.name);
  }
  const bool by_card = std::ranges::any_of(plan.candidates, [](const planned_candidate& each) {
    return follows_device(each.size) || each.size.cooperative;
  });
  const bool grids = by_card && plan.arch->sms > 0;
  if (kernels) rows[0].insert(rows[0].end(), {"| used", "shared", "spills", "occupancy"});
  if (grids) rows[0].emplace_back("grid");
  for (const planned_candidate& each : plan.candidates) {
    std::vector<std::string> cells = {std::to_string(rows.size())};
    const fields config = kernel.to_fields(each.values);
    if (in_one_column) cells.push_back(fields_text(config));
    for (const field& value : config) {
      if (!in_one_column) cells.push_back(scalar_text(value.value));
    }
    if (each.resources) {
      cells.insert(cells.end(), {fmt::format("| {} regs", each.resources->registers), grouped(each.shared_bytes()),
                                 grouped(each.spill_bytes()), percent_text(each.resident.percent)});
    } else if (kernels) {
      cells.insert(cells.end(), {"| -", "-", "-", "-"});
    }
    if (grids) cells.push_back(each.resources ? grouped(each.size.grid.count()) : "-");
    std::vector<std::string> notes;
    if (rows.size() == 1) notes.emplace_back("default");
    if (!each.pruned.empty()) notes.push_back("pruned: " + each.pruned);
    if (each.unbeaten) notes.emplace_back("unbeaten");
    if (each.same_as) notes.push_back(fmt::format("same code as #{}", *each.same_as + 1));
    cells.push_back(joined(notes, ", "));
    rows.push_back(std::move(cells));
  }
  const auto listed = static_cast<std::int64_t>(plan.candidates.size());
  std::string text = fmt::format("{} on {}: {} of {} stay", kernel.name(),
                                 plan.arch ? plan.arch->name() : plan.entry->traits->plans_for, staying_in(plan),
                                 counted(listed, "candidate"));
  if (!plan.compiled_for.name().empty() && "sm_" + plan.compiled_for.name() != plan.arch->name())
    text += fmt::format(", compiled for the build's sm_{}", plan.compiled_for.name());
  if (plan.configs > plan.candidates.size())
    text += fmt::format(", in a sample of {} configs (see --budget)", grouped(static_cast<std::int64_t>(plan.configs)));
  if (by_card && !grids)
    text += "\nThese grids depend on the card's SMs, and are not checked; name a card with --arch, or give --sms.";
  if (plan.arch && !plan.entry->launches)
    text += "\nThese are host functions, which have no one occupancy; 'warptune inspect' lists their kernels.";
  if (plan.entry->schema.heuristic)
    text += "\nAn estimate never replaces the heuristic, so it serves only where the heuristic's config cannot run.";
  return text + "\n" + columns(rows) + "\n";
}

inline std::vector<named_architecture> plan_targets(const arguments& given, const build_info& build) {
  std::vector<named_architecture> targets;
  for (const std::string& each : given.all("arch")) {
    for (const std::string_view name : split(each, ',')) targets.push_back(parse_target(name));
  }
  std::set<int> built;
  for (const cuda_target& each : targets.empty() ? targets_of(build) : std::vector<cuda_target>{}) {
    if (each.number() > 0 && built.insert(each.number()).second) targets.push_back(parse_target(each.name()));
  }
  for (named_architecture& each : targets) each.sms = static_cast<int>(given.count("sms", each.sms, 1, 100'000));
  return targets;
}

/// From the shape and the compiler's figures alone.
inline void record_estimated_bounds(const kernel_plan& plan, const planned_candidate& winner,
                                    const kernel_resources& resources, const context& where, record_store& store) {
  const kernel_view& kernel = plan.entry->kernel;
  const size_row sizes = ordered_sizes(plan.entry->schema, where.problem);
  launch_index index(store.records(), plan.entry->schema, plan.entry->for_header().resolve);
  const launch_history& history = index.history_of(where, kernel.to_fields(winner.values));
  const launch_region* known = history.bounds != nullptr ? region_for(history.bounds->regions, 0, true) : nullptr;
  const bool is_settled = history.bounds != nullptr && (known == nullptr || any_holds(known->boxes, sizes));
  if (is_settled || winner.values == kernel.space().default_config) return;

  const auto config = kernel.config_bytes(winner.values.data());
  const auto read = [&](const description& problem, const size_row& at) {
    const kernel_launch launch{problem.shape_for(config.data(), at.data()), limits_of({&resources, 1})};
    return read_launches{launch.is_sure_on(where.device.arch), {launch}};
  };
  const bounds_order order{winner.values, {history.timed.rbegin(), history.timed.rend()}};
  launch_bounds blank{where, kernel.to_fields(winner.values), plan.entry->schema.sizes};
  store.append(
      bounds_search(
          *plan.entry, order, [&](const description& /*first*/) { return launch_reader(read); }, std::move(blank))
          .run());
}

/// Adds an estimated decision for each of the kernel's problems, unless the records already end with the same.
inline void record_estimates(const kernel_plan& plan, record_store& store) {
  const kernel_view& kernel = plan.entry->kernel;
  const int arch = plan.arch->limits.number;
  for (const problem_summary& each : plan.entry->problems) {
    const description problem = describe(kernel, each.sizes);
    const planned_candidate* winner = estimated_winner(plan, problem);
    if (winner == nullptr) continue;
    footprint uses;
    uses.static_shared_bytes = winner->resources->shared_bytes;
    uses.dynamic_shared_bytes = shape_of(kernel, problem, winner->values.data()).shared_bytes;
    const context where{kernel.id(),
                        {"", arch, "", "", false},
                        each.facts.sizes,
                        {},
                        plan.entry->schema.code_hash,
                        kernel.source().compiler,
                        origin::estimated,
                        ""};
    const contender guess{
        kernel.to_fields(winner->values), 0, {}, uses.shared_bytes(), kernel.only_on(winner->values, uses, arch)};
    const std::vector<decision>& all = store.records().decisions;
    const auto latest =
        std::find_if(all.rbegin(), all.rend(), [&](const decision& old) { return old.where.key() == where.key(); });
    if (latest == all.rend() || fields_key(latest->contenders.front().config) != fields_key(guess.config))
      store.append(decision{where, false, {guess}, {}});
    record_estimated_bounds(plan, *winner, *winner->resources, where, store);
  }
  store.keep_current(schema_to_record(*plan.entry, fallbacks_for(*plan.entry, store.records()), store.records()));
}

inline exit_status run_plan(const arguments& given) {
  const catalogue kernels(registered_kernels(), read_selection(given),
                          given.has("header") ? catalogue_use::header : catalogue_use::planning);
  const plan_options options{
      given.percent("min-occupancy", 0), static_cast<std::uint64_t>(given.count("budget", 256, 1, 100'000)),
      static_cast<std::uint64_t>(given.count("seed", 1)), static_cast<std::size_t>(given.count("jobs", 0, 1, 1024))};
  const emit_options header = read_emit_options(given, given.text("header"));
  const std::vector<named_architecture> targets = plan_targets(given, kernels.build());
  std::vector<kernel_plan> plans;
  for (const kernel_entry& entry : kernels.kernels()) {
    if (!entry.selected) continue;
    if (!entry.traits->has_architectures) {
      plans.push_back(planner(entry, kernels.build(), std::nullopt, options).run());
      continue;
    }
    if (targets.empty()) refuse("--arch is required, since the build names no architecture");
    for (const named_architecture& arch : targets)
      plans.push_back(planner(entry, kernels.build(), arch, options).run());
  }
  json value = {{"kernels", json::array()}};
  std::string text;
  for (const kernel_plan& plan : plans) {
    json entry =
        with_name(plan.entry->kernel.id(),
                  {{"arch", plan.arch ? json(plan.arch->name()) : json()},
                   {"target", plan.compiled_for.name().empty() ? json() : json("sm_" + plan.compiled_for.name())},
                   {"sms", plan.arch && plan.arch->sms > 0 ? json(plan.arch->sms) : json()},
                   {"configs", plan.configs},
                   {"compiled", plan.compiled}});
    for (const planned_candidate& each : plan.candidates) entry["candidates"].push_back(candidate_json(plan, each));
    value["kernels"].push_back(std::move(entry));
    text += plan_text(plan);
  }
  given.answer(value, text);
  for (const kernel_plan& plan : plans) {
    if (staying_in(plan) == 0)
      throw error(fmt::format("every candidate of {} is pruned on {}", plan.entry->kernel.name(), plan.arch->name()),
                  exit_status::check_failed);
  }
  if (header.header.empty()) return exit_status::done;
  record_store store(given.text("records"));
  for (const kernel_plan& plan : plans) {
    if (plan.entry->has_occupancy()) record_estimates(plan, store);
  }
  emit_header(store.records(), kernels, header);
  return exit_status::done;
}

inline command plan_command() {
  return {
      "plan", "", "List each candidate's resources and occupancy; needs no GPU",
      with_header_options({{"arch", "ARCH,...", "sm_86, 8.6 or a card's name (default: the build's)"},
                           {"sms", "N", "The card's SMs, for grids that depend on them (default: the named card's)"},
                           {"min-occupancy", "PERCENT", "Prune candidates under this occupancy"},
                           {"kernel", "NAME", "Plan only this kernel; may repeat"},
                           key_option,
                           {"size", "NAME=N,...", "Take launch shapes at this size; may repeat"},
                           sizes_option,
                           {"budget", "N", "Sample a space that has more configs (default: 256)"},
                           {"seed", "N", "Repeats a sample (default: 1)"},
                           {"jobs", "N", "Compilers at once (default: the cores)"},
                           {"header", "FILE", "Write a header with estimated winners where none is measured"},
                           {"records", "FILE", "With --header: the measured records, which also keep the estimates"},
                           include_option}),
      run_plan};
}

}  // namespace warptune::detail
