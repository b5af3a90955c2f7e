// A digest of all the code and data in a library, which does not tell where or when it was built.
#pragma once

#include <warptune/detail/binary/fatbin.hpp>
#include <warptune/detail/binary/library_file.hpp>
#include <warptune/detail/machine_code/portable_text.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

/// A file of this size that the project does not build is a vendor's, and too large to read whole.
inline constexpr std::size_t vendor_library_bytes = std::size_t{32} << 20U;

inline bool is_under(const fs::path& file, const std::vector<std::string>& roots) {
  const fs::path whole = fs::weakly_canonical(file);
  return std::ranges::any_of(roots, [&](const std::string& root) {
    const fs::path relative = whole.lexically_relative(fs::weakly_canonical(root));
    return !relative.empty() && *relative.begin() != "..";
  });
}

class library_hasher {
 public:
  explicit library_hasher(std::vector<std::string> roots) : roots_(std::move(roots)) {}

  std::string text() const { return all_.text(); }

  void add_member(std::string_view bytes) {
    if (is_elf(bytes)) return add_elf(elf_file(bytes));
    all_.add(bytes);  // a linker script, or LLVM's bitcode
  }

 private:
  void add_elf(const elf_file& file) {
    const bool linked = file.header().e_type == ET_DYN;
    const std::vector<elf_file::symbol> symbols = file.symbols(linked ? ".dynsym" : ".symtab");
    for (const elf_file::section& each : file.sections()) {
      if (each.holds_relocations() && (linked ? each.has(SHF_ALLOC) : is_content(file.at(each.header.sh_info))))
        add_relocations(file, each, symbols);
      if (is_content(each)) add_section(each);
    }
    for (const elf_file::symbol& each : symbols) {
      if (each.binding() == STB_LOCAL) continue;
      add_text(each.name);
      add_number(each.entry.st_value);
      add_number(each.entry.st_info);
    }
  }

  /// The dynamic linker's tables are not: they hold the folders of other libraries.
  static bool is_content(const elf_file::section& each) {
    if (each.name.starts_with(".nv.info") || each.name.starts_with(".gnu.lto_")) return true;
    if (!each.has(SHF_ALLOC) || each.holds_relocations() || each.name == "__nv_module_id") return false;
    const Elf64_Word type = each.header.sh_type;
    const bool is_table = type == SHT_NOTE || type == SHT_STRTAB || type == SHT_DYNSYM || type == SHT_DYNAMIC ||
                          type == SHT_HASH || (type >= SHT_LOOS && type <= SHT_HIOS);
    return !is_table && each.name != ".note.nv.tkinfo";
  }

  static bool holds_strings(const elf_file::section& each) {
    return each.has(SHF_STRINGS) && each.header.sh_entsize == 1;
  }

  void add_section(const elf_file::section& each) {
    if (each.name == ".nv_fatbin" || each.name == "__nv_relfatbin") return add_fatbins(each.bytes);
    if (each.bytes.empty()) return add_number(each.header.sh_size);
    if (each.has(SHF_EXECINSTR) || !each.name.starts_with(".rodata")) {
      all_.add(each.bytes);
      return;
    }
    for (const std::string_view text : split(each.bytes, '\0')) {
      if (!text.empty() || !holds_strings(each)) add_text(text);
    }
  }

  /// A string counts by its text, since a longer path before it would move it.
  void add_relocations(const elf_file& file, const elf_file::section& table,
                       const std::vector<elf_file::symbol>& symbols) {
    for (const elf_file::relocation& each : elf_file::relocations(table)) {
      add_number(each.offset);
      add_number(each.type);
      if (each.symbol >= symbols.size()) throw error("it is damaged: a relocation names no symbol");
      const elf_file::symbol& target = symbols[each.symbol];
      const elf_file::section& home = file.at(file.section_of(target, each.symbol));
      const auto addend = static_cast<std::uint64_t>(each.addend);
      if (holds_strings(home)) {
        add_text(string_at(home.bytes, target.type() == STT_SECTION ? addend : target.entry.st_value));
        add_number(target.type() == STT_SECTION ? 0 : addend);
      } else {
        add_text(target.binding() == STB_LOCAL ? home.name : target.name);
        add_number(target.entry.st_value + addend);
      }
    }
  }

  void add_fatbins(std::string_view bytes) {
    for (const fatbin_image& each : fatbin_images(bytes)) {
      add_number(static_cast<std::uint64_t>(each.arch));
      const std::string content = each.content();
      if (!each.is_ptx) {
        add_member(content);
        continue;
      }
      for (const std::string_view whole : split(content, '\n')) {
        const std::string_view line = trimmed(whole);
        const bool names_place = line.starts_with(".loc\t") || line.starts_with(".loc ") || line.starts_with(".file");
        if (!names_place && !line.starts_with("//")) add_text(line);
      }
    }
    // Code for link-time optimisation is in no image that can be read.
    if (fatbin_images(bytes).empty()) all_.add(bytes);
  }

  void add_text(std::string_view text) { all_.add(portable_text(text, roots_)); }
  void add_number(std::uint64_t value) { all_.add(std::to_string(value)); }

  std::vector<std::string> roots_;
  hasher all_;
};

/// Its size, and pieces from all over it.
inline std::string sampled_digest(std::string_view bytes) {
  constexpr std::size_t pieces = 256;
  constexpr std::size_t piece_bytes = 4096;
  hasher all;
  all.add(std::to_string(bytes.size()));
  for (std::size_t i = 0; i < pieces; ++i) all.add(bytes.substr(bytes.size() / pieces * i, piece_bytes));
  return all.text();
}

/// Of an object file, a static library or a shared one. `roots` are the project's source and build folders.
inline std::string digest_of_library(const fs::path& file, const std::vector<std::string>& roots) {
  const library_file library(file);
  try {
    if (library.bytes().size() >= vendor_library_bytes && !is_under(file, roots)) {
      if (!is_elf(library.bytes())) return sampled_digest(library.bytes());
      const elf_file whole(library.bytes());
      const elf_file::section* build_id = whole.find(".note.gnu.build-id");
      return build_id != nullptr ? hasher().add(build_id->bytes).text() : sampled_digest(library.bytes());
    }
    library_hasher all(roots);
    for (const std::string_view each : library.members()) all.add_member(each);
    return all.text();
  } catch (const error&) {
    return hasher().add(library.bytes()).text();  // bytes that cannot be taken apart can still be told from others
  }
}

}  // namespace warptune::detail
