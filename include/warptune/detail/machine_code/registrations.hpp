// Finds which kernel or device variable each of an object's host stubs and shadow variables stands for.
//
// nvcc's start-up code calls the runtime once for each, with its address on the host and its name on the device. The
// relocations since the call before show both.
#pragma once

#include <warptune/detail/binary/object_file.hpp>
#include <warptune/detail/machine_code/portable_text.hpp>

namespace warptune::detail {

struct registration {
  std::vector<std::string> names;     // one, unless the compiler moved an address past a call
  std::vector<std::size_t> sections;  // of the stub or the variable; empty if no relocation shows it
};

/// How far behind its target an address lies that x86-64 counts from the end of the instruction.
inline std::int64_t addend_bias(const object_file& file, const elf_file::relocation& each) {
  return file.elf().header().e_machine == EM_X86_64 && each.type == R_X86_64_PC32 ? 4 : 0;
}

inline registration read_registration(const object_file& file, const std::vector<elf_file::relocation>& arguments,
                                      bool of_kernel) {
  registration made;
  for (const elf_file::relocation& each : arguments) {
    const std::size_t home = file.home_of(each.symbol);
    const elf_file::section& section = file.section(home);
    const bool is_handle = contains(lowered(section.name), "binhandle") || section.name == ".nvFatBinSegment";
    if (home == 0 || is_handle) continue;
    if (section.name.starts_with(".rodata")) {
      const auto offset = static_cast<std::uint64_t>(each.addend + addend_bias(file, each));
      const std::string name(string_at(section.bytes, file.symbol(each.symbol).entry.st_value + offset));
      if (!name.empty() && std::ranges::count(made.names, name) == 0) made.names.push_back(name);
    }
    const bool fits = of_kernel ? section.has(SHF_EXECINSTR) : section.has(SHF_WRITE);
    const bool is_constant_shadow = !of_kernel && section.name.starts_with(".rodata._Z");
    if ((fits || is_constant_shadow) && std::ranges::count(made.sections, home) == 0) made.sections.push_back(home);
  }
  return made;
}

/// A call whose name cannot be seen gets all the names of the object.
inline std::vector<registration> registrations_in(const object_file& file) {
  std::vector<registration> all;
  if (file.elf().find(".nvFatBinSegment") == nullptr) return all;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < file.section_count(); ++index) {
    std::vector<elf_file::relocation> arguments;
    for (const elf_file::relocation& each : file.relocations_in(index)) {
      const std::string_view callee = file.symbol(each.symbol).name;
      if (!callee.starts_with("__cuda") || file.symbol(each.symbol).is_defined()) {
        arguments.push_back(each);
        continue;
      }
      const bool of_kernel = callee == "__cudaRegisterFunction";
      if (of_kernel || callee == "__cudaRegisterVar" || callee == "__cudaRegisterManagedVar") {
        all.push_back(read_registration(file, arguments, of_kernel));
        names.insert(names.end(), all.back().names.begin(), all.back().names.end());
      }
      arguments.clear();
    }
  }
  for (registration& each : all) {
    if (each.names.empty()) each.names = names;
  }
  return all;
}

}  // namespace warptune::detail
