// A tuner's kernels with their problems, as the command line selects them.
#pragma once

#include <warptune/detail/kernels/family_schema.hpp>
#include <warptune/detail/kernels/heuristic_name.hpp>
#include <warptune/detail/kernels/identity.hpp>
#include <warptune/detail/kernels/needed_members.hpp>
#include <warptune/detail/kernels/problem_changes.hpp>
#include <warptune/detail/table/emit.hpp>

namespace warptune::detail {

struct kernel_entry {
  kernel_view kernel;
  kernel_schema schema;
  std::vector<problem_summary> problems;  // those to measure
  const backend_traits* traits = nullptr;
  bool launches = false;  // its candidates are kernels with a launch shape, and not host functions
  bool selected = true;
  std::string objection;                    // why no header can be written; empty if one can
  bool is_table = false;                    // one search serves all its sizes, of which `problems` are a sample
  std::vector<schema_problem> wanted = {};  // all that this command is about
  std::string checks = {};                  // as in `method`
  std::shared_ptr<const std::set<kernel_id>> declared = {};  // all the tuner's kernels and members
  heuristic_spec heuristic = {};
  mutable std::optional<std::vector<heuristic_config>> probed = {};  // what `heuristic_configs` has found

  emitted_kernel for_header() const {
    const auto resolve = [this](const fields& config) {
      const std::optional<row> values = kernel.to_row(config);
      return values ? std::optional(kernel.to_fields(*values)) : std::nullopt;
    };
    if (!schema.heuristic) return {schema, resolve, objection};
    const auto choose = [view = heuristic_view(kernel, heuristic)](int arch, const size_row& sizes) {
      const std::optional<row> values = view.try_at(arch, sizes);
      return values ? std::optional(view.config_of(*values)) : std::nullopt;
    };
    return {schema, resolve, objection, choose};
  }

  bool has_occupancy() const { return launches && traits->has_architectures; }
  bool picks_streams() const { return !launches && traits->has_streams; }
};

/// Of the kernels and families, in the order of their declarations.
inline std::vector<std::string> kernel_names(const std::vector<registered_kernel>& registered) {
  std::vector<std::string> names;
  for (const registered_kernel& each : registered) {
    if (std::ranges::count(names, each.name) == 0) names.emplace_back(each.name);
  }
  return names;
}

inline void check_selection(const std::vector<registered_kernel>& registered, const kernel_selection& selection) {
  std::map<std::string, std::string_view> declarations;  // a family's members share their template's name
  std::vector<kernel_id> named;
  for (const registered_kernel& each : registered) {
    const std::string_view signature = each.declaration_signature;
    const std::string_view declaration = signature.substr(0, signature.find('<'));
    const auto [place, is_new] = declarations.try_emplace(each.name, declaration);
    if (!is_new && (each.keys.empty() || place->second != declaration)) refuse("two kernels are called {}", each.name);
    if (selection.kernels.empty() || std::ranges::count(selection.kernels, each.name) > 0) named.push_back(id_of(each));
  }
  for (const std::string& each : selection.kernels) {
    if (!declarations.contains(each))
      refuse("there is no kernel '{}'; choose from {}", each, joined(kernel_names(registered), ", "));
  }
  check_keys(selection.keys, named);
}

inline void warn_of_idle_parameters(const kernel_view& kernel, const description& call) {
  for (std::size_t i = 0; i < call.alternatives.size(); ++i)
    warn_of_idle_parameters(kernel.alternatives()[i], call.alternatives[i]);
  if (call.alternatives.empty() && !call.shape_for && call.config_types.empty() &&
      std::ranges::any_of(kernel.space().parameters, &parameter_view::is_run_time))
    warn_once_for_family(
        kernel.id(), fmt::format("the run-time parameters of {} reach nothing; pass them as p.config(&Config::member)",
                                 kernel.id().name()));
}

class catalogue {
 public:
  catalogue(const std::vector<registered_kernel>& registered, const kernel_selection& selection, catalogue_use use) {
    if (registered.empty()) refuse("this program declares no kernel; add one with WARPTUNE_KERNEL");
    build_ = own_build_info(registered.front());
    std::set<std::string> used_sizes;
    const std::vector<std::string> names = kernel_names(registered);
    check_selection(registered, selection);
    for (const registered_kernel& each : registered) {
      const kernel_id& id = *declared_->insert(id_of(each)).first;
      if (selection.selects(id)) ++selected_members_[each.name];
    }
    for (const registered_kernel& each : with_needed_members(registered, selection, use, build_, libraries_)) {
      const bool selected = each.is_compiled() && selection.selects(id_of(each));
      // A run records the schemas of all of a family's members.
      const bool is_named = selection.kernels.empty() || std::ranges::count(selection.kernels, each.name) > 0;
      const bool is_recorded = selected || (is_named && !each.keys.empty());
      const bool hashed = use == catalogue_use::header || (is_recorded && use == catalogue_use::measuring);
      try {
        kernel_entry& entry = add(kernel_view(each), selection, hashed && each.is_compiled(), used_sizes);
        entry.selected = entry.selected && selected;
      } catch (const error& failure) {
        if (selected || use == catalogue_use::header) throw;
        warn(fmt::format("{}; that kernel is not selected, so the others go on", failure.what()));
      }
    }
    for (const std::string& each : selection.sizes) {
      if (!used_sizes.contains(each)) refuse("--size '{}' names no size of a kernel", each);
    }
    for (const std::string& each : selection.size_files) {
      if (!used_sizes.contains(each))
        refuse(
            "--sizes {} has no rows for any kernel; it needs a column for each size, such as {}, and a column "
            "'kernel', if it has one, must name one of {}",
            each, joined(kernels_.front().schema.sizes, ","), joined(names, ", "));
    }
    if (std::ranges::none_of(kernels_, &kernel_entry::selected))
      refuse("the file of sizes has no row for any of the selected members");
    std::sort(kernels_.begin(), kernels_.end(),
              [](const auto& a, const auto& b) { return a.schema.kernel < b.schema.kernel; });
  }

  const std::vector<kernel_entry>& kernels() const { return kernels_; }
  const build_info& build() const { return build_; }

  /// A header always covers every kernel, selected or not.
  std::vector<emitted_kernel> for_header() const {
    std::vector<emitted_kernel> all;
    all.reserve(kernels_.size());
    for (const kernel_entry& each : kernels_) all.push_back(each.for_header());
    return all;
  }

 private:
  kernel_entry& add(kernel_view kernel, const kernel_selection& selection, bool hashed,
                    std::set<std::string>& used_sizes) {
    const std::size_t members = std::max<std::size_t>(selected_members_[kernel.id().name()], 1);
    problem_list declared = declared_problems(kernel, hashed);
    declared.sample(false, few_sizes);  // the inputs of a few sizes show whether the data has changed
    const description first = describe(kernel, declared.all.front().sizes);
    kernel_schema schema = schema_of(kernel, build_, declared.all, first, selection.include);
    warn_of_idle_parameters(kernel, first);
    std::string objection = locate_valid(kernel, build_, schema);
    if (std::string of_keys = locate_keys(build_, schema); !of_keys.empty()) objection = std::move(of_keys);
    if (std::string own = locate_heuristic(kernel, build_, first, schema); !own.empty()) objection = std::move(own);
    if (objection.empty() && !kernels_.empty() && kernels_.back().schema.kernel.is_sibling_of(schema.kernel))
      objection = mismatch_of_members(kernels_.back().schema, schema);
    std::optional<problem_list> changed;
    if (!selection.sizes.empty() || !selection.size_files.empty())
      changed = problem_changes(kernel, declared, used_sizes).run(selection, hashed);
    problem_list& wanted = changed ? *changed : declared;
    std::vector<problem_summary> problems = wanted.sample(selection.as_table, selection.most_sampled(members));
    kernel_entry& entry = kernels_.emplace_back(kernel_entry{
        std::move(kernel), std::move(schema), std::move(problems), first.traits, static_cast<bool>(first.shape_for),
        !wanted.lacks_rows, std::move(objection), wanted.is_table(selection.as_table)});
    entry.declared = declared_;
    entry.heuristic = first.heuristic;
    entry.checks = checks_of(first, declared.all.front().facts.inputs);
    for (const problem_summary& each : wanted.all) entry.wanted.push_back(each.facts);
    return entry;
  }

  build_info build_;
  module_copies libraries_;
  std::shared_ptr<std::set<kernel_id>> declared_ = std::make_shared<std::set<kernel_id>>();
  std::map<std::string, std::size_t> selected_members_;  // by the name of their family
  std::vector<kernel_entry> kernels_;
};

}  // namespace warptune::detail
