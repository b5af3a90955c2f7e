// Lets a variant that is a shared object use the tuner's own copy of each variable that a header defines.
#pragma once

#include <warptune/detail/binary/elf.hpp>
#include <warptune/detail/compile/recipe.hpp>

namespace warptune::detail {

/// This program's inline variables and their like. Their guards come with them, so none is initialised twice.
inline std::vector<std::string> own_inline_variables() {
  const std::string program = read_file("/proc/self/exe");
  const elf_file file(program);
  std::vector<std::string> names;
  for (const auto& [name, entry] : file.symbols(".dynsym")) {
    const auto binding = ELF64_ST_BIND(entry.st_info);
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE) continue;
    if (binding != STB_WEAK && binding != STB_GNU_UNIQUE) continue;
    const elf_file::section& home = file.at(entry.st_shndx);
    if ((home.header.sh_flags & SHF_WRITE) != 0 && home.name != ".data.rel.ro") names.emplace_back(name);
  }
  return names;
}

/// The linker's version script. A GPU function's static variables stay its own: they are often about its kernels, of
/// which each object has a copy.
inline std::string exports_text(const recipe& how) {
  static const std::vector<std::string> shared = own_inline_variables();
  std::string text = fmt::format("{{\nglobal:\n  {}*;\n  warptune_constant_*;\n", variant_marker);
  for (const std::string& each : shared) {
    const bool in_function = each.starts_with("_ZZ") || each.starts_with("_ZGVZ");
    if (!how.for_gpu || !in_function) text += fmt::format("  \"{}\";\n", each);
  }
  return text + "local: *;\n};\n";
}

}  // namespace warptune::detail
