// The kernels and variables of a PTX module, as nodes.
#pragma once

#include <warptune/detail/machine_code/code_graph.hpp>
#include <warptune/detail/machine_code/ptx_extract.hpp>

namespace warptune::detail {

class ptx_code {
 public:
  /// Gives the node of the machine code of an extract's kernel.
  using assembler = std::function<code_node&(const ptx_extract&)>;

  /// Without an assembler, kernels count by their text.
  ptx_code(std::string_view text, code_graph& graph, assembler assemble = nullptr)
      : module_(text), graph_(&graph), assemble_(std::move(assemble)) {}
  ptx_code(const ptx_code&) = delete;
  ptx_code& operator=(const ptx_code&) = delete;

  const ptx_module& module() const { return module_; }

  /// Null if the module has no such item.
  code_node* find(const std::string& name) {
    if (!module_.items().contains(name)) return nullptr;
    code_node*& node = nodes_[name];
    if (node == nullptr)
      node = &graph_->add({.is_foreign = true, .read = [this, name](code_node& made) { read_item(name, made); }});
    return node;
  }

 private:
  void read_item(const std::string& name, code_node& node) {
    const ptx_extract extract(module_, name);
    if (assemble_ && module_.at(name).is == ptx_item::kind::kernel) {
      node.references.push_back({.target = &assemble_(extract)});
    } else {
      node.content.add(without_version(extract.text()));
    }
    // An extract has lost the variables' names. Their nodes tell which of two equal ones the host or a kernel fills.
    for (const std::string& each : extract.reached()) {
      if (each != name && module_.at(each).is == ptx_item::kind::variable)
        node.references.push_back({.target = find(each)});
    }
  }

  static std::string without_version(const std::string& text) {
    return text.starts_with(".version") ? text.substr(text.find('\n')) : text;
  }

  ptx_module module_;
  code_graph* graph_;
  assembler assemble_;
  std::map<std::string, code_node*> nodes_;
};

}  // namespace warptune::detail
