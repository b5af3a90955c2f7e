// Shared libraries and vendors' archives, each of which counts as a whole, with the libraries that it needs.
#pragma once

#include <dlfcn.h>

#include <list>

#include <warptune/detail/machine_code/code_graph.hpp>
#include <warptune/detail/machine_code/library_digest.hpp>

namespace warptune::detail {

/// The runtimes of the language and of CUDA, and the driver. They differ between machines, and count by name alone.
inline bool is_runtime_library(const fs::path& file) {
  constexpr std::string_view names =
      " libc libm libmvec libdl librt libpthread libstdc++ libc++ libc++abi libunwind libgcc libgcc_s libatomic "
      "libgomp "
      "libomp libiomp5 libasan libubsan libtsan libcuda libcudart libcudart_static libcudadevrt libculibos libnvidia "
      "ld "
      "linux ";
  const std::string name = file.filename();
  return is_among(names, name.substr(0, name.find_first_of(".-")));
}

class whole_libraries {
 public:
  /// `link` resolves what a library leaves undefined.
  whole_libraries(code_graph& graph, const std::vector<std::string>& roots, node_finder link)
      : graph_(&graph), roots_(&roots), link_(std::move(link)) {}

  void add(const fs::path& path) {
    library& added = libraries_.emplace_back(library{.path = path, .file = library_file(path)});
    for (const std::string_view member : added.file.members()) {
      if (!is_elf(member)) continue;
      const elf_file file(member);
      for (const elf_file::symbol& each : file.symbols(file.header().e_type == ET_DYN ? ".dynsym" : ".symtab")) {
        if (each.binding() == STB_LOCAL) continue;
        if (each.is_defined()) definers_.emplace(each.name, &added);
        if (!each.is_defined()) added.undefined.push_back(each.name);
      }
    }
    const auto read = [this, &added](code_node& made) { read_library(added, made); };
    added.node = &graph_->add({.is_variable = true, .is_foreign = true, .read = read});
  }

  /// The library that defines a symbol, among those that were added and those that this process has loaded.
  code_node* find(const std::string& name) {
    if (!definers_.contains(name)) {
      const fs::path loaded = loaded_definer(name);
      const auto is_added = [&](const library& each) { return same_file(each.path, loaded); };
      if (!loaded.empty() && !is_runtime_library(loaded) && std::ranges::none_of(libraries_, is_added)) add(loaded);
    }
    const auto found = definers_.find(name);
    return found == definers_.end() ? nullptr : found->second->node;
  }

  /// Empty if no shared library of this process defines it.
  static fs::path loaded_definer(const std::string& name) {
    Dl_info found{};
    const void* address = ::dlsym(RTLD_NEXT, name.c_str());
    return address != nullptr && ::dladdr(address, &found) != 0 ? found.dli_fname : "";
  }

 private:
  struct library {
    fs::path path;
    library_file file;
    std::vector<std::string_view> undefined = {};
    code_node* node = nullptr;
  };

  void read_library(const library& whole, code_node& node) {
    node.content.add(digest_of_library(whole.path, *roots_));
    for (const std::string_view name : whole.undefined) {
      code_node& needed = link_(std::string(name));
      if (!needed.is_value) node.references.push_back({.target = &needed});
    }
  }

  code_graph* graph_;
  const std::vector<std::string>* roots_;
  node_finder link_;
  std::list<library> libraries_;
  std::unordered_map<std::string_view, library*> definers_;
};

}  // namespace warptune::detail
