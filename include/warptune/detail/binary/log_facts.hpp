// Works out which of a build log's figures are final. Those of ptxas are not, if the code is linked afterwards.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// What a command line of nvcc says of the compile that follows it.
enum class compile_mode : std::uint8_t { unknown, whole_program, relocatable };

/// Nothing if the line is no command that compiles CUDA.
inline std::optional<compile_mode> mode_of_command(std::string_view line) {
  if (!contains(line, "nvcc ") && !contains(line, "nvcc.exe")) return std::nullopt;
  const std::string words = replaced(std::string(line) + " ", "=", " ");
  for (const char* flag : {" -rdc true ", " --relocatable-device-code true ", " -dc ", " --device-c "}) {
    if (contains(words, flag)) return compile_mode::relocatable;
  }
  const bool compiles = contains(words, ".cu ") || contains(words, ".cu\" ") || contains(words, " -x cu ");
  return compiles ? std::optional(compile_mode::whole_program) : std::nullopt;
}

struct assembled_kernel {
  kernel_resources resources;  // with the spills of the functions that follow it
  compile_mode mode = compile_mode::unknown;
  std::int64_t own_frame_bytes = 0;
  bool spills_itself = false;
  bool has_callees = false;
};

struct log_facts {
  std::vector<assembled_kernel> assembled;
  std::vector<kernel_resources> linked;
  std::set<std::string> recursive;
  bool has_lone_function = false;  // one compiled apart from any kernel, as under -rdc or -G, with no command before it
  bool lone_function_spills = false;

  std::vector<kernel_resources> kernels() && {
    std::multimap<std::string, const assembled_kernel*> by_symbol;
    for (const assembled_kernel& each : assembled) by_symbol.emplace(each.resources.symbol, &each);
    std::set<const assembled_kernel*> outdated;
    for (kernel_resources& each : linked) {
      std::int64_t own_frame_bytes = 0;
      for (auto [own, end] = by_symbol.equal_range(each.symbol); own != end; ++own) {
        if (each.arch != 0 && each.arch != own->second->resources.arch) continue;
        each.arch = own->second->resources.arch;
        each.spills = own->second->spills_itself;
        own_frame_bytes = own->second->own_frame_bytes;
        outdated.insert(own->second);
      }
      each.shared_bytes = without_reserved_shared(each.shared_bytes, each.arch);
      if (!each.spills && (each.stack_bytes > own_frame_bytes || recursive.contains(each.symbol)))
        each.spills_doubt = lone_function_spills
                                ? callee_doubt
                                : "it has a stack, and nvlink does not say what for; inspect the linked binary";
    }
    for (const assembled_kernel& each : assembled) {
      if (!outdated.contains(&each)) linked.push_back(unlinked(each));
    }
    return std::move(linked);
  }

 private:
  static constexpr const char* callee_doubt =
      "it calls a function that has a stack, and the log has one that spills; inline that function";
  static constexpr int least_caller_registers = 24;  // what the calling convention takes

  kernel_resources unlinked(const assembled_kernel& kernel) const {
    kernel_resources made = kernel.resources;
    if (kernel.mode == compile_mode::relocatable) made.stage = code_stage::relocatable;
    // Only a compile of the whole program knows a stack beyond the kernel's own, or lists its callees.
    const bool whole =
        kernel.has_callees || made.stack_bytes > kernel.own_frame_bytes || made.registers < least_caller_registers;
    if (kernel.mode == compile_mode::unknown && has_lone_function && !whole) made.stage = code_stage::in_doubt;
    if (!made.spills && !made.spill_store_bytes && made.stack_bytes > 0)
      made.spills_doubt = "the log lacks its line about spills";
    if (!made.spills && !kernel.has_callees && made.stack_bytes > kernel.own_frame_bytes && lone_function_spills)
      made.spills_doubt = callee_doubt;
    return made;
  }
};

}  // namespace warptune::detail
