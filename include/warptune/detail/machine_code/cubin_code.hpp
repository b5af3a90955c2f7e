// The machine code and data in a cubin, as nodes.
#pragma once

#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/binary/object_file.hpp>
#include <warptune/detail/machine_code/code_graph.hpp>

namespace warptune::detail {

class cubin_code {
 public:
  /// `find_undefined` gives what relocatable code takes from other files.
  cubin_code(std::string bytes, code_graph& graph, node_finder find_undefined)
      : bytes_(std::move(bytes)), file_(bytes_), graph_(&graph), find_undefined_(std::move(find_undefined)) {}
  cubin_code(const cubin_code&) = delete;
  cubin_code& operator=(const cubin_code&) = delete;

  const elf_file& elf() const { return file_.elf(); }
  bool is_relocatable() const { return elf().header().e_type == ET_REL; }

  /// Null if the cubin does not define it, or if `exported` asks for more than a local symbol.
  code_node* find(std::string_view name, bool exported = false) {
    for (std::size_t i = 0; i < file_.symbols().size(); ++i) {
      const elf_file::symbol& each = file_.symbol(i);
      if (each.name != name || !each.is_defined() || (exported && each.binding() == STB_LOCAL)) continue;
      return &graph_->add({.references = {reference_to(i)}});
    }
    return nullptr;
  }

 private:
  static constexpr unsigned memory_space_bits = 0xe0;
  static constexpr unsigned shared_space = 0x40;

  enum attribute : std::uint8_t {
    parameter_bank = 0x0a,
    external_functions = 0x0f,
    frame_size = 0x11,
    least_stack = 0x12,
    register_count = 0x2f,
    toolkit_version = 0x37,
  };

  code_reference reference_to(std::size_t symbol_index) {
    const elf_file::symbol& symbol = file_.symbol(symbol_index);
    if (!symbol.is_defined() && (symbol.entry.st_other & memory_space_bits) == shared_space)
      return {.target = &graph_->add_value("dynamic shared memory")};
    if (!symbol.is_defined() && is_relocatable()) return {.target = &find_undefined_(std::string(symbol.name))};
    if (!symbol.is_defined()) return {.target = &graph_->add_value(symbol.name)};
    const std::size_t home = file_.home_of(symbol_index);
    // A shared variable has no place before the link, so only its symbol tells its size.
    const auto size = static_cast<std::int64_t>(symbol.type() == STT_FUNC ? 0 : symbol.entry.st_size);
    return {.target = &section_node(home), .addend = static_cast<std::int64_t>(symbol.entry.st_value) + (size << 32U)};
  }

  code_node& section_node(std::size_t index) {
    code_node*& node = nodes_[index];
    if (node == nullptr) node = &graph_->add({.read = [this, index](code_node& made) { read_section(index, made); }});
    return *node;
  }

  void read_section(std::size_t index, code_node& node) {
    const elf_file::section& section = file_.section(index);
    node.content.add(section.bytes);
    add_number(node.content, section.header.sh_size);
    add_number(node.content, section.header.sh_flags);
    for (const elf_file::relocation& each : file_.relocations_in(index)) {
      code_reference made = reference_to(each.symbol);
      made.addend += each.addend;
      made.offset = each.offset;
      made.type = each.type;
      node.references.push_back(made);
    }
    if (section.name.starts_with(".text.")) read_function(index, node);
  }

  void read_function(std::size_t index, code_node& node) {
    const std::string name(file_.section(index).name.substr(std::string_view(".text").size()));
    add_number(node.content, static_cast<std::uint64_t>(cubin_architecture(elf())));
    add_attributes(index, name, node.content);
    std::vector<std::string> parts = {".nv.constant0" + name, ".nv.constant2" + name, ".nv.shared" + name};
    // Linked code reads the module's banks at fixed offsets, so nothing tells which of their items it uses.
    if (!is_relocatable()) parts.insert(parts.end(), {".nv.constant3", ".nv.constant4"});
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const elf_file::section* found = elf().find(parts[part]);
      if (found == nullptr || found->header.sh_size == 0) continue;
      const auto found_index = static_cast<std::size_t>(found - elf().sections().data());
      node.references.push_back({.target = &section_node(found_index), .type = part});
    }
  }

  /// Leaves out the indices of symbols, which move when the module gains another function.
  void add_attributes(std::size_t index, const std::string& name, hasher& content) const {
    if (const elf_file::section* own = elf().find(".nv.info" + name)) {
      read_attributes(own->bytes, [&](unsigned code, std::string_view payload) {
        if (code == external_functions || code == toolkit_version) return;
        add_number(content, code).add(code == parameter_bank ? slice(payload, 4, 4) : payload);
      });
    }
    if (const elf_file::section* common = elf().find(".nv.info")) {
      read_attributes(common->bytes, [&](unsigned code, std::string_view payload) {
        if (code != register_count && code != frame_size && code != least_stack) return;
        if (file_.home_of(read_at<std::uint32_t>(payload, 0)) == index)
          add_number(content, code).add(payload.substr(4));
      });
    }
  }

  std::string bytes_;
  object_file file_;
  code_graph* graph_;
  node_finder find_undefined_;
  std::map<std::size_t, code_node*> nodes_;
};

}  // namespace warptune::detail
