// Resolves an object file's symbols in what the tuner links, as the linker would.
#pragma once

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/machine_code/embedded_code.hpp>
#include <warptune/detail/machine_code/host_object.hpp>
#include <warptune/detail/machine_code/whole_libraries.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// Whether an object holds a compiler's own form of the code, for link-time optimisation, and no machine code.
inline bool awaits_link_time(std::string_view bytes) {
  if (!is_elf(bytes)) return bytes.starts_with("BC\xc0\xde");
  const std::vector<elf_file::symbol> symbols = elf_file(bytes).symbols();
  return std::ranges::count(symbols, "__gnu_lto_slim", &elf_file::symbol::name) > 0;
}

class linked_program {
 public:
  struct own_code {
    std::string_view object = {};     // which comes first; empty if there is only device code
    node_finder on_device = nullptr;  // in place of the device code that it embeds
    int arch = 0;                     // whose device code counts; 0 for all
  };

  linked_program(const build_info& build, code_graph& graph, own_code own)
      : graph_(&graph), roots_(build.all("root")), own_(std::move(own)) {
    if (!own_.object.empty()) add_object(own_.object);
    for (const char* key : {"object", "library"}) {
      for (const std::string& each : build.all(key)) add_file(each);
    }
    link_initialisers();
  }
  linked_program(const linked_program&) = delete;
  linked_program& operator=(const linked_program&) = delete;

  /// Something that the first object defines, local or not.
  std::optional<code_reference> own_symbol(std::string_view name) {
    assert(is_elf(own_.object) && !awaits_link_time(own_.object));
    const std::vector<elf_file::symbol>& symbols = objects_.front().file().symbols();
    const auto found = std::ranges::find(symbols, name, &elf_file::symbol::name);
    if (found == symbols.end() || !found->is_defined()) return std::nullopt;
    return objects_.front().definition(static_cast<std::size_t>(found - symbols.begin()));
  }

  /// What relocatable device code takes from another file.
  code_node& device_symbol(const std::string& name) {
    if (const auto known = device_symbols_.find(name); known != device_symbols_.end()) return *known->second;
    code_node all;
    for (host_object& each : objects_) {
      if (each.file().elf().find("__nv_relfatbin") == nullptr || is_replaced(each)) continue;
      std::ranges::copy(embedded_in(each).exported(name), std::back_inserter(all.references));
    }
    const bool is_built_in = name.starts_with("__") || name.starts_with('.') || name.starts_with("cuda") ||
                             is_among(" vprintf malloc free ", name) || name.empty();
    if (all.references.empty() && !is_built_in)
      refuse("its device code uses {}, for which no linked file has machine code of this target", demangled(name));
    code_node& made = all.references.empty() ? graph_->add_value(name) : graph_->add(std::move(all));
    return *(device_symbols_[name] = &made);
  }

 private:
  struct definition {
    host_object* object;
    std::size_t symbol;

    code_reference reference() const { return object->definition(symbol); }
  };

  void add_file(const fs::path& path) {
    if (is_runtime_library(path)) return;
    const library_file& file = files_.emplace_back(path);
    try {
      const bool is_shared = is_elf(file.bytes()) && elf_file(file.bytes()).header().e_type == ET_DYN;
      const bool is_vendors = file.bytes().size() >= vendor_library_bytes && !is_under(path, roots_);
      if (is_shared || is_vendors) return whole_.add(path);
      for (const std::string_view each : file.members()) add_object(each);
    } catch (const error& failure) {
      refuse("{}: {}", path.string(), failure.what());
    }
  }

  void add_object(std::string_view bytes) {
    if (awaits_link_time(bytes)) return awaiting_link_time_.push_back(bytes);
    if (!is_elf(bytes)) return;  // a linker script
    host_object& added = objects_.emplace_back(bytes, around_);
    for (std::size_t i = 0; i < added.file().symbols().size(); ++i) {
      const elf_file::symbol& each = added.file().symbol(i);
      if (!each.is_defined() || each.binding() == STB_LOCAL) continue;
      (each.binding() == STB_GLOBAL ? strong_ : weak_).emplace(each.name, definition{&added, i});
    }
  }

  /// A variable's value depends on each static initialiser that reaches it.
  void link_initialisers() {
    std::vector<std::pair<code_node*, code_node*>> writes;
    for (host_object& object : objects_) {
      for (code_node* function : object.initialisers()) {
        for (code_node* variable : variables_reached(*function)) writes.emplace_back(variable, function);
      }
    }
    for (const auto& [variable, function] : writes) variable->references.push_back({.target = function});
  }

  /// For a symbol that `user` leaves undefined, or defines weakly.
  code_reference link(host_object& user, std::size_t symbol_index) {
    const elf_file::symbol& symbol = user.file().symbol(symbol_index);
    if (!symbol.is_defined()) return resolve(std::string(symbol.name));
    // Which objects have a copy of an inline function depends on what else they hold.
    const code_reference weak =
        symbol.type() == STT_FUNC ? user.definition(symbol_index) : weak_.at(symbol.name).reference();
    const auto strong = strong_.find(symbol.name);
    if (strong == strong_.end()) return weak;
    // The strong one wins only if something else pulls its member out of its archive.
    return {.target = &graph_->add({.references = {weak, strong->second.reference()}})};
  }

  code_reference resolve(const std::string& name) {
    if (const auto found = strong_.find(name); found != strong_.end()) return found->second.reference();
    if (const auto found = weak_.find(name); found != weak_.end()) return found->second.reference();
    code_node*& node = outside_[name];
    if (node == nullptr) node = &outside_symbol(name);
    return {.target = node};
  }

  code_node& outside_symbol(const std::string& name) {
    if (code_node* library = whole_.find(name))
      return graph_->add({.content = hasher().add(name), .references = {{.target = library}}});
    const bool is_runtimes = name.starts_with("__") || name.starts_with("cuda") || name == "_GLOBAL_OFFSET_TABLE_" ||
                             !whole_libraries::loaded_definer(name).empty();
    const auto mentions = [&](std::string_view bytes) { return contains(bytes, name); };
    if (is_runtimes || std::ranges::none_of(awaiting_link_time_, mentions)) return graph_->add_value(name);
    const auto give_up = [name](code_node&) {
      refuse("it calls {}, whose library has no machine code before the link; compile that with -ffat-lto-objects",
             demangled(name));
    };
    return graph_->add({.is_foreign = true, .read = give_up});
  }

  bool is_replaced(const host_object& object) const { return own_.on_device && &object == &objects_.front(); }

  embedded_code& embedded_in(const host_object& object) {
    const node_finder find_undefined = [this](const std::string& name) -> code_node& { return device_symbol(name); };
    const std::string_view fatbins = embedded_fatbins(object.file().elf());
    return embedded_.try_emplace(&object, fatbins, own_.arch, *graph_, find_undefined).first->second;
  }

  code_node& on_device(host_object& object, const std::string& name) {
    code_node*& node = registered_[{&object, name}];
    if (node != nullptr) return *node;
    const auto read = [this, &object, name](code_node& made) {
      code_node& found = is_replaced(object) ? own_.on_device(name) : embedded_in(object).registered(name);
      made.references.push_back({.target = &found});
    };
    return *(node = &graph_->add({.is_foreign = true, .read = read}));
  }

  code_graph* graph_;
  std::vector<std::string> roots_;
  own_code own_;
  host_object::surroundings around_{
      .graph = graph_,
      .roots = &roots_,
      .link = [this](host_object& user, std::size_t symbol) { return link(user, symbol); },
      .on_device = [this](host_object& user, const std::string& name) -> code_node& { return on_device(user, name); }};
  whole_libraries whole_{*graph_, roots_,
                         [this](const std::string& name) -> code_node& { return *resolve(name).target; }};
  std::list<library_file> files_;
  std::list<host_object> objects_;
  std::vector<std::string_view> awaiting_link_time_;
  std::unordered_map<std::string_view, definition> strong_;
  std::unordered_map<std::string_view, definition> weak_;
  std::map<std::string, code_node*> outside_;
  std::map<const host_object*, embedded_code> embedded_;
  std::map<std::pair<const host_object*, std::string>, code_node*> registered_;
  std::map<std::string, code_node*> device_symbols_;
};

}  // namespace warptune::detail
