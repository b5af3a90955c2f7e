// Digests the variants that one run of the compiler has made.
#pragma once

#include <warptune/detail/compile/batch.hpp>
#include <warptune/detail/machine_code/digest_batch.hpp>
#include <warptune/detail/machine_code/digest_compiler.hpp>
#include <warptune/detail/machine_code/linked_program.hpp>

namespace warptune::detail {

/// A variant's code may have been shaped by the others of its batch, or does not fit the host's code that it borrows.
class needs_own_batch : public std::exception {};

class compiled_batch {
 public:
  compiled_batch(std::span<const wanted_variant> variants, const digest_compiler& compiler,
                 digest_compiler::output made, std::optional<borrowed_host> host)
      : variants_(variants),
        compiler_(&compiler),
        object_(std::move(made.object)),
        host_(std::move(host)),
        kernels_(kernels_in_ptx(made.ptx)),
        device_(made.ptx, graph_, [this](const ptx_extract& extract) -> code_node& { return assemble(extract); }) {
    if (host_) object_ = *host_->object;
  }

  /// Throws `compile_failure` if ptxas refuses one of its kernels.
  std::string digest(std::size_t slot) {
    code_node root = variants_[slot].how->makes_cubin ? kernel_root(slot) : host_root(slot);
    return digest_from(root);
  }

  /// Adds the resources of the kernels that have a digest. `all` is by slot.
  void add_resources(std::vector<variant_digest>& all) {
    std::vector<std::size_t> slots;
    std::vector<std::string> roots;
    for (std::size_t slot = 0; slot < all.size(); ++slot) {
      if (!variants_[slot].how->makes_cubin || all[slot].digest.empty()) continue;
      slots.push_back(slot);
      if (!resources_.contains(kernels_[slot])) roots.push_back(kernels_[slot]);
    }
    if (slots.empty()) return;
    // Tuning hashes a kernel as it lies among all the variables of its module.
    for (const auto& [name, item] : device_.module().items()) {
      if (item.is == ptx_item::kind::variable && !name.starts_with(variant_marker)) roots.push_back(name);
    }
    const digest_compiler::assembled whole = compiler_->assemble(ptx_subset(device_.module(), roots));
    const elf_file file(whole.cubin);
    resources_.merge(resources_in(file, whole.log));
    const std::uint64_t data = data_hash(file, variables_of(file, copy_scope(0)));
    for (const std::size_t slot : slots) {
      all[slot].resources = resources_.at(kernels_[slot]);
      all[slot].resources.symbol = kernels_[slot];
      all[slot].data_hash = data;
    }
  }

 private:
  static std::map<std::string, kernel_resources> resources_in(const elf_file& cubin, const std::string& log) {
    std::map<std::string, kernel_resources> all;
    for (const kernel_resources& each : cubin_reader(cubin).kernels()) all[each.symbol] = each;
    for (const kernel_resources& printed : ptxas_log::read(log)) {
      kernel_resources& each = all[printed.symbol];
      each.spills = printed.spills;
      each.spill_store_bytes = printed.spill_store_bytes;
      each.spill_load_bytes = printed.spill_load_bytes;
    }
    return all;
  }

  code_node& on_device(const std::string& name) {
    code_node* found = device_.find(name);
    return found != nullptr ? *found : graph_.add_value("absent");
  }

  /// Local names hold a hash of the source's path, which is another in the compile that made a borrowed object.
  code_node& registered(const std::string& name) {
    if (!host_) return on_device(name);
    const std::string portable = without_module_ids(name);
    for (const auto& [each, item] : device_.module().items()) {
      if (without_module_ids(each) == portable) return on_device(each);
    }
    throw needs_own_batch();
  }

  code_node kernel_root(std::size_t slot) {
    const auto& items = device_.module().items();
    const auto kernel = items.find(kernels_[slot]);
    if (kernel == items.end() || kernel->second.is != ptx_item::kind::kernel)
      refuse("launch() needs a __global__ function that nvcc compiles");
    code_node root{.references = {{.target = &on_device(kernel->first)}}};
    for (const std::string& constant : variants_[slot].how->constants) {
      const auto found = std::ranges::find(items, constant, [](const auto& each) { return variable_name(each.first); });
      root.references.push_back({.target = &on_device(found != items.end() ? found->first : "")});
    }
    return root;
  }

  code_node host_root(std::size_t own_slot) {
    const std::size_t slot = host_ ? host_->slots[own_slot] : own_slot;
    const std::optional<code_reference> function = program().own_symbol(fmt::format("{}{}", variant_marker, slot));
    if (!function) refuse("the compiler made no machine code of it");
    code_node root{.content = overridden_flags(variants_[own_slot].how->build), .references = {*function}};
    if (const auto constants = program().own_symbol(constants_marker(slot))) root.references.push_back(*constants);
    return root;
  }

  linked_program& program() {
    if (program_) return *program_;
    const recipe& how = *variants_.front().how;
    linked_program::own_code own{.object = object_, .arch = how.for_gpu ? how.target.number() : 0};
    if (!object_.empty()) own.on_device = [this](const std::string& name) -> code_node& { return registered(name); };
    return program_.emplace(how.build, graph_, std::move(own));
  }

  code_node& assemble(const ptx_extract& extract) {
    if (variants_.size() > 1 && extract.shares_a_function()) throw needs_own_batch();
    const std::string& kernel = extract.reached().front();
    std::string symbol = extract_root;
    digest_compiler::assembled made;
    try {
      made = compiler_->assemble(extract.text());
    } catch (const compile_failure&) {
      // Only the text that the compiler wrote can convict a kernel.
      symbol = kernel;
      made = compiler_->assemble(ptx_subset(device_.module(), {kernel}));
    }
    const node_finder undefined = [this](const std::string& name) -> code_node& {
      return program().device_symbol(name);
    };
    cubin_code& cubin = cubins_.emplace_back(std::move(made.cubin), graph_, undefined);
    code_node* code = cubin.find(symbol);
    if (code == nullptr) refuse("ptxas made no machine code of {}", demangled(kernel));
    if (extract.is_self_contained()) resources_[kernel] = resources_in(cubin.elf(), made.log).at(symbol);
    return *code;
  }

  std::span<const wanted_variant> variants_;
  const digest_compiler* compiler_;
  std::string object_;
  std::optional<borrowed_host> host_;
  std::map<std::size_t, std::string> kernels_;  // by slot
  code_graph graph_;
  ptx_code device_;
  std::list<cubin_code> cubins_;
  std::optional<linked_program> program_;
  std::map<std::string, kernel_resources> resources_;
};

}  // namespace warptune::detail
