// Works out which set-ups and scratch buffers each alternative has, so that none is given another's config.
#pragma once

#include <set>

#include <warptune/detail/kernels/kernel_view.hpp>

namespace warptune::detail {

/// All that some arguments rest on, through any set-ups.
struct reached_needs {
  std::set<std::string_view> config_types;
  std::set<std::size_t> set_ups;
  std::set<std::size_t> buffers;

  void add(const description& problem, const argument_needs& needs) {
    config_types.insert(needs.config_types.begin(), needs.config_types.end());
    for (const std::size_t each : needs.buffers) {
      buffers.insert(each);
      if (problem.buffers[each].config_type != nullptr) config_types.insert(problem.buffers[each].config_type);
    }
    for (const std::size_t each : needs.set_ups) {
      if (set_ups.insert(each).second) add(problem, problem.set_up_inputs[each].needs);
    }
  }

  /// A struct that they take and that is not `own`; empty if there is none.
  std::string other_type(std::string_view own) const {
    const auto found = std::ranges::find_if(config_types, [&](std::string_view each) { return each != own; });
    return found != config_types.end() ? spelled(*found) : "";
  }
};

/// A set-up whose result nothing takes is there for its effect. It runs for each alternative whose struct it can take.
inline void add_unused_set_ups(const description& problem, const kernel_view& kernel, std::vector<reached_needs>& all) {
  std::set<std::size_t> used;
  for (const reached_needs& each : all) used.insert(each.set_ups.begin(), each.set_ups.end());
  for (std::size_t set_up = problem.set_ups.size(); set_up-- > 0;) {
    if (used.contains(set_up)) continue;
    reached_needs own;
    own.add(problem, {.set_ups = {set_up}});
    used.insert(own.set_ups.begin(), own.set_ups.end());
    bool runs = false;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!own.other_type(kernel.alternatives()[i].space().config_signature).empty()) continue;
      all[i].add(problem, {.set_ups = {set_up}});
      runs = true;
    }
    if (!runs) refuse("a set-up takes the config as {}, which suits no alternative", own.other_type(""));
  }
}

/// For each alternative. The first also has those of the reference and the baselines, which run with the default
/// config.
inline std::vector<reached_needs> needs_of_alternatives(const description& problem, const kernel_view& kernel) {
  std::vector<reached_needs> all(problem.alternatives.size());
  all.front().add(problem, problem.check_needs);
  const char* default_type = kernel.alternatives().front().space().config_signature;
  if (const std::string other = all.front().other_type(default_type); !other.empty()) {
    refuse("a reference or a baseline takes the config as {}, but gets the first alternative's {}", other,
           spelled(default_type));
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const kernel_view& alternative = kernel.alternatives()[i];
    all[i].add(problem, problem.alternatives[i].call_needs);
    if (const std::string other = all[i].other_type(alternative.space().config_signature); !other.empty()) {
      refuse("the call of {} takes the config as {}, but it is {}", alternative.name(), other,
             spelled(alternative.space().config_signature));
    }
  }
  add_unused_set_ups(problem, kernel, all);
  return all;
}

}  // namespace warptune::detail
