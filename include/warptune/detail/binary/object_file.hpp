// An ELF file as a linker sees it: its symbols, and the relocations of each section.
#pragma once

#include <map>

#include <warptune/detail/binary/elf.hpp>

namespace warptune::detail {

/// Refers to the bytes that it is given.
class object_file {
 public:
  explicit object_file(std::string_view bytes) : elf_(bytes), symbols_(elf_.symbols()) {
    for (std::size_t i = 0; i < elf_.sections().size(); ++i) {
      if (elf_.at(i).holds_relocations()) tables_.emplace(elf_.at(i).header.sh_info, i);
    }
  }

  const elf_file& elf() const { return elf_; }
  const std::vector<elf_file::symbol>& symbols() const { return symbols_; }
  std::size_t section_count() const { return elf_.sections().size(); }
  const elf_file::section& section(std::size_t index) const { return elf_.at(index); }

  const elf_file::symbol& symbol(std::size_t index) const {
    if (index >= symbols_.size()) throw error("it is damaged: it has no symbol " + std::to_string(index));
    return symbols_[index];
  }

  /// The index of a symbol's section, or 0 if it lies in none.
  std::size_t home_of(std::size_t symbol_index) const { return elf_.section_of(symbol(symbol_index), symbol_index); }

  std::vector<elf_file::relocation> relocations_in(std::size_t section_index) const {
    std::vector<elf_file::relocation> all;
    for (auto [table, end] = tables_.equal_range(section_index); table != end; ++table) {
      const std::vector<elf_file::relocation> more = elf_file::relocations(elf_.at(table->second));
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }

 private:
  elf_file elf_;
  std::vector<elf_file::symbol> symbols_;
  std::multimap<std::size_t, std::size_t> tables_;  // by the section that they apply to
};

}  // namespace warptune::detail
