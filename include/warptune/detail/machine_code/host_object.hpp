// The sections of one object file for the host, as nodes. It reads relocations and no instruction, so any processor
// does.
#pragma once

#include <warptune/detail/machine_code/code_graph.hpp>
#include <warptune/detail/machine_code/registrations.hpp>

namespace warptune::detail {

/// GCC lets a number be the start of a vector of its copies, if another function needs that vector. The instruction
/// tells how much it reads.
inline std::string_view without_repeats(std::string_view constant) {
  while (constant.size() > 1 && constant.substr(0, constant.size() / 2) == constant.substr(constant.size() / 2))
    constant.remove_suffix(constant.size() / 2);
  return constant;
}

/// The string or number at `position` in a section whose entries the linker merges.
inline std::string merged_entry(const elf_file::section& section, std::uint64_t position,
                                const std::vector<std::string>& roots) {
  const std::uint64_t unit = section.header.sh_entsize;
  const std::string_view rest = section.bytes.substr(position);
  if (!section.has(SHF_STRINGS)) return std::string(without_repeats(rest.substr(0, unit - position % unit)));
  if (unit == 1) return portable_text(string_at(rest, 0), roots);
  std::size_t size = 0;
  while (size < rest.size() && rest.substr(size, unit).find_first_not_of('\0') != std::string_view::npos) size += unit;
  return std::string(rest.substr(0, size));
}

/// Whether the content of a section is only names, or is read in another way.
inline bool is_left_out(std::string_view section) {
  const bool is_device_code = section == ".nv_fatbin" || section == "__nv_relfatbin" || section == "__nv_module_id";
  // A tuner's start-up code hands these to the engine. They lead to every kernel and every problem.
  const bool registers_kernel = contains(section, "._ZN8warptune6detail15register_kernel") ||
                                contains(section, "._ZN8warptune6detail17instantiate_ranks") ||
                                section.ends_with("8describeERN8warptune7problemE");
  return is_device_code || registers_kernel || section.starts_with(".rodata._ZTS");
}

class host_object {
 public:
  struct surroundings {
    code_graph* graph;
    const std::vector<std::string>* roots;
    std::function<code_reference(host_object&, std::size_t symbol_index)> link;  // for a symbol that is not local
    std::function<code_node&(host_object&, const std::string& name)> on_device;
  };

  host_object(std::string_view bytes, const surroundings& around) : file_(bytes), around_(&around) {}
  host_object(const host_object&) = delete;
  host_object& operator=(const host_object&) = delete;

  const object_file& file() const { return file_; }

  /// The place that one of its own definitions has, `addend` bytes on.
  code_reference definition(std::size_t symbol_index, std::int64_t addend = 0) {
    const elf_file::symbol& symbol = file_.symbol(symbol_index);
    const std::size_t home = file_.home_of(symbol_index);
    if (home == 0) return {.target = &placeless_node(symbol_index), .addend = addend};
    const elf_file::section& section = file_.section(home);
    const std::int64_t within = symbol.type() == STT_SECTION ? addend : 0;
    const std::uint64_t position = symbol.entry.st_value + static_cast<std::uint64_t>(within);
    if (section.has(SHF_MERGE) && section.header.sh_entsize > 0 && position < section.bytes.size()) {
      code_node& entry = around_->graph->add_value(merged_entry(section, position, *around_->roots));
      return {.target = &entry, .addend = addend - within};
    }
    return {.target = &section_node(home), .addend = static_cast<std::int64_t>(symbol.entry.st_value) + addend};
  }

  /// The functions that run before main, but for the one that hands kernels to the CUDA runtime.
  std::vector<code_node*> initialisers() {
    std::vector<code_node*> all;
    for (std::size_t index = 0; index < file_.section_count(); ++index) {
      const elf_file::section& section = file_.section(index);
      if (section.header.sh_type != SHT_INIT_ARRAY && !section.name.starts_with(".ctors")) continue;
      for (const elf_file::relocation& each : file_.relocations_in(index)) {
        if (!registers_with_cuda(each)) all.push_back(reference_of(each).target);
      }
    }
    return all;
  }

 private:
  bool registers_with_cuda(const elf_file::relocation& entry) const {
    const elf_file::symbol& target = file_.symbol(entry.symbol);
    return std::ranges::any_of(file_.symbols(), [&](const elf_file::symbol& each) {
      return each.entry.st_shndx == target.entry.st_shndx && contains(each.name, "__sti____cudaRegisterAll") &&
             each.entry.st_value == target.entry.st_value + static_cast<std::uint64_t>(entry.addend);
    });
  }

  code_reference reference_of(const elf_file::relocation& each) {
    const elf_file::symbol& symbol = file_.symbol(each.symbol);
    code_reference made;
    if (symbol.binding() == STB_LOCAL || (symbol.binding() == STB_GLOBAL && symbol.is_defined())) {
      made = definition(each.symbol, each.addend);
    } else {
      made = around_->link(*this, each.symbol);
      made.addend += each.addend;
    }
    made.offset = each.offset;
    // The assembler chooses between these two by the group of the callee's section, which follows its other callers.
    const bool is_call = file_.elf().header().e_machine == EM_X86_64 && each.type == R_X86_64_PLT32;
    made.type = is_call ? R_X86_64_PC32 : each.type;
    return made;
  }

  /// An absolute number, or a common variable.
  code_node& placeless_node(std::size_t symbol_index) {
    const Elf64_Sym& entry = file_.symbol(symbol_index).entry;
    code_node*& node = placeless_[symbol_index];
    if (node != nullptr) return *node;
    node = &around_->graph->add({.is_variable = entry.st_shndx == SHN_COMMON});
    add_number(add_number(node->content, entry.st_value), entry.st_size);
    return *node;
  }

  code_node& section_node(std::size_t index) {
    code_node*& node = nodes_[index];
    if (node != nullptr) return *node;
    const elf_file::section& section = file_.section(index);
    const bool only_relocated = section.name.starts_with(".data.rel.ro") || contains(section.name, ".DW.ref.");
    node = &around_->graph->add({.is_variable = section.has(SHF_WRITE) && !only_relocated});
    if (!is_left_out(section.name)) node->read = [this, index](code_node& made) { read_section(index, made); };
    return *node;
  }

  void read_section(std::size_t index, code_node& node) {
    const elf_file::section& section = file_.section(index);
    node.content.add(section.bytes);
    add_number(node.content, section.header.sh_size);
    add_number(node.content, section.header.sh_addralign);
    for (const elf_file::relocation& each : file_.relocations_in(index)) node.references.push_back(reference_of(each));
    if (!handlers_) handlers_ = exception_tables();
    for (auto [each, end] = handlers_->equal_range(index); each != end; ++each) {
      node.references.push_back(reference_of(each->second));
      node.references.back().offset = 0;
    }
    if (!registered_) registered_ = registrations_in(file_);
    for (const registration& each : *registered_) {
      if (!each.sections.empty() && std::ranges::count(each.sections, index) == 0) continue;
      for (const std::string& name : each.names)
        node.references.push_back({.target = &around_->on_device(*this, name)});
    }
  }

  /// Only a function's record in ".eh_frame" refers to the table of what it catches.
  std::multimap<std::size_t, elf_file::relocation> exception_tables() const {
    std::multimap<std::size_t, elf_file::relocation> all;
    const elf_file::section* frames = file_.elf().find(".eh_frame");
    if (frames == nullptr) return all;
    std::size_t function = 0;
    for (const auto& each : file_.relocations_in(static_cast<std::size_t>(frames - &file_.section(0)))) {
      const std::size_t home = file_.home_of(each.symbol);
      if (file_.section(home).has(SHF_EXECINSTR)) function = home;
      if (file_.section(home).name.starts_with(".gcc_except_table")) all.emplace(function, each);
    }
    return all;
  }

  object_file file_;
  const surroundings* around_;
  std::map<std::size_t, code_node*> nodes_;
  std::map<std::size_t, code_node*> placeless_;
  std::optional<std::multimap<std::size_t, elf_file::relocation>> handlers_;  // by the function's section
  std::optional<std::vector<registration>> registered_;
};

}  // namespace warptune::detail
