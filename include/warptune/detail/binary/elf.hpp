// Reads the sections, symbols and relocations of a 64-bit ELF file, checking every offset.
#pragma once

#include <elf.h>

#include <cstring>
#include <string_view>
#include <vector>

#include <warptune/error.hpp>

namespace warptune::detail {

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw error("it is cut short or damaged: " + std::to_string(size) + " bytes at offset " + std::to_string(offset) +
                " lie past the end");
  }
  return bytes.substr(offset, size);
}

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value{};
  slice(bytes, offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

inline bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

/// Refers to the bytes that it is given.
class elf_file {
 public:
  struct section {
    std::string_view name;
    std::string_view bytes;  // empty for a section that takes no room in the file
    Elf64_Shdr header;

    bool has(std::uint64_t flag) const { return (header.sh_flags & flag) != 0; }
    bool holds_relocations() const { return header.sh_type == SHT_RELA || header.sh_type == SHT_REL; }
  };

  struct symbol {
    std::string_view name;
    Elf64_Sym entry;

    bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
    unsigned binding() const { return ELF64_ST_BIND(entry.st_info); }
    unsigned type() const { return ELF64_ST_TYPE(entry.st_info); }
  };

  struct relocation {
    std::uint64_t offset;
    std::uint64_t symbol;
    std::uint64_t type;
    std::int64_t addend;
  };

  explicit elf_file(std::string_view bytes) : header_(read_at<Elf64_Ehdr>(bytes, 0)) {
    if (!is_elf(bytes) || header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
      throw error("it is not a little-endian 64-bit ELF file");
    }
    slice(bytes, header_.e_phoff, std::uint64_t{header_.e_phnum} * header_.e_phentsize);
    // Files with very many sections keep the count and the names' index in the first header.
    const auto first = read_at<Elf64_Shdr>(bytes, header_.e_shoff);
    const std::uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
    for (std::uint64_t i = 0; i < count; ++i) {
      const auto each = read_at<Elf64_Shdr>(bytes, header_.e_shoff + i * sizeof(Elf64_Shdr));
      // CUDA's own section types include more that have a size and no content.
      const bool absent = each.sh_type == SHT_NOBITS || each.sh_type == SHT_NULL ||
                          (each.sh_type >= SHT_LOPROC &&
                           each.sh_size > bytes.size() - std::min<std::uint64_t>(each.sh_offset, bytes.size()));
      sections_.push_back({{}, absent ? std::string_view() : slice(bytes, each.sh_offset, each.sh_size), each});
    }
    const std::string_view names = at(header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx).bytes;
    for (section& each : sections_) each.name = text_at(names, each.header.sh_name);
  }

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<section>& sections() const { return sections_; }

  const section& at(std::uint64_t index) const {
    if (index >= sections_.size()) throw error("it is damaged: it has no section " + std::to_string(index));
    return sections_[index];
  }

  const section* find(std::string_view name) const {
    for (const section& each : sections_) {
      if (each.name == name) return &each;
    }
    return nullptr;
  }

  std::vector<symbol> symbols(std::string_view table_name = ".symtab") const {
    std::vector<symbol> all;
    const section* table = find(table_name);
    for (std::size_t offset = 0; table != nullptr && offset < table->bytes.size(); offset += sizeof(Elf64_Sym)) {
      const auto entry = read_at<Elf64_Sym>(table->bytes, offset);
      all.push_back({text_at(at(table->header.sh_link).bytes, entry.st_name), entry});
    }
    return all;
  }

  /// The index of the section of the symbol at `index` in ".symtab", or 0 if it lies in none.
  std::size_t section_of(const symbol& each, std::size_t index) const {
    if (each.entry.st_shndx < SHN_LORESERVE) return each.entry.st_shndx;
    const section* large_indices = each.entry.st_shndx == SHN_XINDEX ? find(".symtab_shndx") : nullptr;
    return large_indices == nullptr ? 0 : read_at<Elf64_Word>(large_indices->bytes, index * sizeof(Elf64_Word));
  }

  /// The entries of a relocation section, with or without addends.
  static std::vector<relocation> relocations(const section& table) {
    std::vector<relocation> all;
    const bool has_addends = table.header.sh_type == SHT_RELA;
    const std::size_t step = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (std::size_t offset = 0; offset < table.bytes.size(); offset += step) {
      const auto entry = read_at<Elf64_Rel>(table.bytes, offset);
      all.push_back({.offset = entry.r_offset,
                     .symbol = ELF64_R_SYM(entry.r_info),
                     .type = ELF64_R_TYPE(entry.r_info),
                     .addend = has_addends ? read_at<Elf64_Rela>(table.bytes, offset).r_addend : 0});
    }
    return all;
  }

 private:
  static std::string_view text_at(std::string_view table, std::uint64_t offset) {
    const std::size_t end = table.find('\0', offset);
    if (end == std::string_view::npos) throw error("it is damaged: a name lies outside its table");
    return table.substr(offset, end - offset);
  }

  Elf64_Ehdr header_;
  std::vector<section> sections_;
};

}  // namespace warptune::detail
