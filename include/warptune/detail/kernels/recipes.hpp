// Works out how a kernel's variants are compiled.
#pragma once

#include <warptune/detail/compile/recipe.hpp>
#include <warptune/detail/kernels/catalogue.hpp>

namespace warptune::detail {

inline std::vector<std::string> constant_names(const description& problem) {
  std::vector<std::string> names;
  names.reserve(problem.constants.size());
  for (const constant_spec& each : problem.constants)
    names.push_back(each.name != nullptr ? each.name : usable_name(spelled(each.signature)));
  return names;
}

inline kernel_template template_of(const kernel_view& kernel) {
  const registered_kernel& source = kernel.source();
  kernel_template how;
  how.declaration = usable_name(spelled(source.declaration_signature));
  how.config_type = usable_name(spelled(kernel.space().config_signature));
  how.kernel = source.name;
  if (source.key_parameters != nullptr) {
    const std::string_view in_parentheses = source.key_parameters;
    how.key_parameters = in_parentheses.substr(1, in_parentheses.size() - 2);
  }
  how.expression = source.expression;
  for (const parameter_view& each : kernel.space().parameters) how.members.push_back(spelled(each.member_signature));
  return how;
}

inline recipe recipe_for(const kernel_entry& entry, const build_info& build, cuda_target target = {}) {
  const registered_kernel& source = entry.kernel.source();
  recipe how;
  how.build = build;
  how.for_gpu = entry.traits->has_architectures;
  how.makes_cubin = entry.has_occupancy();
  static_cast<kernel_template&>(how) = template_of(entry.kernel);
  for (const kernel_view& each : entry.kernel.alternatives()) how.alternatives.push_back(template_of(each));
  const description first = describe(entry.kernel, entry.problems.front().sizes);
  how.constants = constant_names(first);
  for (const constant_spec& each : first.constants) {
    if (each.name != nullptr)
      how.named_constants.emplace_back(each.name, each.item_signature != nullptr ? spelled(each.item_signature) : "");
  }
  how.target = std::move(target);
  if (source.macro_file == nullptr) return how;
  for (const parameter_view& each : entry.kernel.space().parameters) {
    if (!each.is_run_time() && identifier(each.name) != each.name)
      refuse("{}: the parameter '{}' cannot be the name of a macro", source.name, each.name);
    how.macros.emplace_back(each.is_run_time() ? "" : each.name);
  }
  const fs::path beside = fs::path(build.one("source")).parent_path() / source.macro_file;
  how.macro_file = file_exists(beside) ? beside.string() : source.macro_file;
  how.macro_type = spelled(source.function_signature);
  // A shared object exports its constants under one name each, and a driver builds one variant at a time.
  if (!file_exists(beside) || entry.traits->builds_in_worker || (!how.makes_cubin && !how.constants.empty()))
    return how;
  user_headers headers(user_folders(build));
  how.repeats = repeatable(headers, beside, how.macros);
  return how;
}

/// The kernel's parameters, of which a macro that nothing mentions changes no more code than one of the launch.
inline std::vector<parameter_view> parameters_as_compiled(const kernel_view& kernel, const recipe& how) {
  std::vector<parameter_view> all = kernel.space().parameters;
  if (!how.repeats) return all;
  user_headers headers(user_folders(how.build));
  std::string text = joined(real_arguments(how.build).flags, " ") + joined(how.build.all("environment"), " ");
  if (contains(text, "-include")) return all;
  for (const fs::path& each : headers.reached_from(how.macro_file)) text += joined(headers.read(each).tokens, " ");
  if (contains(text, "# #")) return all;  // pasting can make any name
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!contains(text, how.macros[i])) all[i].when = stage::launch;
  }
  return all;
}

}  // namespace warptune::detail
