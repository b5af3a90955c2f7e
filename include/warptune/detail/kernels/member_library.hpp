// Compiles members of a family from the tuner's own source into cached shared libraries, and loads them.
#pragma once

#include <dlfcn.h>

#include <array>
#include <bit>

#include <warptune/detail/compile/compiler.hpp>
#include <warptune/detail/kernels/keys.hpp>
#include <warptune/detail/kernels/selection.hpp>

namespace warptune::detail {

inline recipe recipe_for_members(const registered_kernel& member, const build_info& build) {
  recipe how;
  how.build = build;
  how.for_gpu = how.uses_nvcc();
  how.compiles_members = true;
  how.declaration = usable_name(spelled(member.awaited_family));
  how.members = {"combination"};
  if (contains(joined(how.command(false), " "), "=native")) {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    how.processor = host.data();
  }
  return how;
}

/// The library stays loaded for as long as the process lives.
inline registered_kernel loaded_member(const registered_kernel& awaited, const compiled_variant& compiled) {
  if (!compiled.failure.empty()) {
    refuse("the member {} does not compile ({}); fix it, or leave it out with the family's where()", id_of(awaited),
           compiled.failure);
  }
  void* library = ::dlopen(compiled.module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* place = library != nullptr ? ::dlsym(library, compiled.symbol.c_str()) : nullptr;
  if (place == nullptr) {
    const std::string cause = ::dlerror();
    refuse("the member {} does not load ({}); the tuner has to link all that it calls", id_of(awaited),
           cause.substr(cause.rfind('/') + 1));
  }
  return std::bit_cast<registered_kernel (*)(const kernel_origin&)>(*static_cast<void**>(place))(awaited);
}

/// Replaces each of one family's `members` with its own registration. The libraries' files, from which their code is
/// digested, last as long as the result.
inline module_copies load_members(const std::vector<registered_kernel*>& members, const kernel_selection& selection,
                                  const build_info& build) {
  if (build.one("compiler").empty())
    refuse("the members of {} are compiled on demand, which needs a tuner from warptune_add_tuning", members[0]->name);
  variant_compiler compiler(recipe_for_members(*members.front(), build), {.jobs = selection.jobs});
  const auto row_of_member = [](const registered_kernel* each) {
    return row{static_cast<std::int64_t>(each->combination)};
  };
  std::vector<row> missing;
  for (const registered_kernel* each : members) {
    if (compiler.result(row_of_member(each)) == nullptr) missing.push_back(row_of_member(each));
  }
  if (!missing.empty()) {
    if (!selection.quiet)
      tell(fmt::format("compiling {} of {}\n", counted(std::ssize(missing), "member"), members.front()->name));
    compiler.request(missing);
    while (!compiler.compiling().empty()) compiler.wait_a_moment();
  }
  for (registered_kernel* each : members) *each = loaded_member(*each, compiler.get(row_of_member(each)));
  return compiler.modules();
}

}  // namespace warptune::detail
