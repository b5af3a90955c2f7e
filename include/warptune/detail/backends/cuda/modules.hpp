// Loads candidates' code on the device, and sets the constants of whichever module holds it.
#pragma once

#include <warptune/detail/backends/cuda/cubin_module.hpp>
#include <warptune/detail/backends/shared_object.hpp>
#include <warptune/detail/binary/binaries.hpp>
#include <warptune/detail/binary/loaded_file.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

class cuda_modules {
 public:
  entry_point load(const program& code, const std::vector<constant_spec>& constants) {
    if (!code.module.ends_with(".cubin")) {
      for (std::size_t i = 0; i < constants.size(); ++i) {
        if (const void* target = address_of_constant(code, constants, i))
          check_cuda(cudaMemcpyToSymbol(target, constants[i].bytes.data(), constants[i].bytes.size()));
      }
      return function_of_program(code);
    }
    const cubin_module& module = modules_.try_emplace(code.module, code.module).first->second;
    for (std::size_t i = 0; i < constants.size(); ++i) {
      if (code.constants.at(i).empty()) continue;  // no kernel of this module reads it
      const device_variable target = module.variable(code.constants[i]);
      require_room(constants[i], target.bytes);
      check_cuda(cudaMemcpy(target.address, constants[i].bytes.data(),
                            std::min(target.bytes, constants[i].bytes.size()), cudaMemcpyHostToDevice));
    }
    return *loaded_.insert(bits_as<entry_point>(module.kernel(code.symbol).entry)).first;
  }

  /// Calls `use` with the kernel, as the type that can launch it.
  template <class Use>
  auto with_kernel(entry_point kernel, Use use) const {
    const auto* entry = reinterpret_cast<const void*>(kernel);
    return loaded_.contains(kernel) ? use(cubin_module::kernel_type{entry}) : use(runtime_kernel{entry});
  }

  /// The hash of a built-in kernel's machine code, read from the file that holds it; 0 if it has none for `arch`.
  std::uint64_t built_in_hash(entry_point kernel, int arch) {
    const char* name = nullptr;
    if (cudaFuncGetName(&name, reinterpret_cast<const void*>(kernel)) != cudaSuccess) {
      cudaGetLastError();
      return 0;
    }
    if (const std::string file = file_holding(kernel).path; read_files_.insert(file).second) read_hashes(file, arch);
    const auto found = hashes_.find(name);
    return found == hashes_.end() ? 0 : found->second;
  }

 private:
  void read_hashes(const std::string& file, int arch) try {
    for (const kernel_resources& each : read_binary(read_file(file))) {
      if (each.arch == arch && each.stage == code_stage::linked) hashes_[each.symbol] = each.code_hash;
    }
  } catch (const error&) {
    hashes_.clear();  // without hashes, equal variants are merely measured twice
  }

  std::map<std::string, cubin_module> modules_;
  std::set<entry_point> loaded_;
  std::map<std::string, std::uint64_t> hashes_;
  std::set<std::string> read_files_;
};

}  // namespace warptune::detail
