// Decides which members of a family that is compiled on demand a command needs.
#pragma once

#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/kernels/member_library.hpp>
#include <warptune/detail/kernels/problems.hpp>

namespace warptune::detail {

/// Whether the text of its space names one of the family's template parameters.
inline bool space_uses_keys(const registered_kernel& member) {
  const std::vector<std::string> parameters = source_lexer::tokens_of(member.key_parameters);
  const std::vector<std::string> space = source_lexer::tokens_of(member.space_text);
  for (std::size_t at = 1; at < parameters.size(); ++at) {
    const bool ends_parameter = parameters[at] == "," || parameters[at] == ")";
    if (ends_parameter && std::ranges::count(space, parameters[at - 1]) > 0) return true;
  }
  return std::ranges::any_of(member.alternatives, space_uses_keys);
}

/// Whether a header needs the code of a member that has no records. If not, the family's first member answers for it.
inline bool untuned_members_differ(const registered_kernel& member) {
  const kernel_view kernel(member);
  size_choice first_sizes;
  const description problem = run_body(kernel, first_sizes);
  // Only built-in variants can be fallbacks before they have run.
  const bool has_fallbacks = problem.valid_sizes > 0 && !kernel.on_demand();
  const auto has_keyed_constraint = [](const description& call) {
    return call.valid_takes_keys && call.valid_sizes == 0;
  };
  return space_uses_keys(member) || problem.heuristic.signature != nullptr || has_fallbacks ||
         has_keyed_constraint(problem) || std::ranges::any_of(problem.alternatives, has_keyed_constraint);
}

inline std::set<kernel_id> kernels_with_results(const record_set& records) {
  std::set<kernel_id> all;
  const auto add = [&](const auto& list) {
    for (const auto& each : list) all.insert(each.where.kernel);
  };
  add(records.measurements);
  add(records.decisions);
  add(records.tables);
  add(records.validations);
  return all;
}

/// The kernels of a command, with the members that it needs compiled. A member that stays uncompiled is there only if
/// its family's first member can answer for it. `libraries` gets the files of those that were loaded.
inline std::vector<registered_kernel> with_needed_members(std::vector<registered_kernel> all,
                                                          const kernel_selection& selection, catalogue_use use,
                                                          const build_info& build, module_copies& libraries) {
  std::map<std::string_view, std::vector<registered_kernel*>> families;
  for (registered_kernel& each : all) {
    if (!each.is_compiled()) families[each.awaited_family].push_back(&each);
  }
  std::set<kernel_id> tuned;
  if (use != catalogue_use::planning && !families.empty() && file_exists(selection.records))
    tuned = kernels_with_results(load_records({selection.records}, {.for_header = true}));
  std::set<kernel_id> left_out;
  for (const auto& [family, members] : families) {
    const bool all_need_code = use == catalogue_use::planning || untuned_members_differ(*members.front());
    std::vector<registered_kernel*> needed;
    for (registered_kernel* each : members) {
      const kernel_id id = id_of(*each);
      const bool needs_code = all_need_code || tuned.contains(id);
      if ((selection.needs_selected && selection.selects(id)) || (needs_code && use == catalogue_use::header)) {
        needed.push_back(each);
      } else if (needs_code) {
        left_out.insert(id);
      }
    }
    if (!needed.empty()) libraries = load_members(needed, selection, build);
  }
  std::erase_if(all, [&](const registered_kernel& each) { return left_out.contains(id_of(each)); });
  return all;
}

}  // namespace warptune::detail
