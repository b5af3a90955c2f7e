// What the compiler says a kernel takes, for one architecture.
#pragma once

#include <cxxabi.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include <warptune/shape.hpp>

namespace warptune::detail {

/// Only the figures of linked machine code are final. A log may leave it in doubt.
enum class code_stage : std::uint8_t { linked, in_doubt, relocatable, ptx };

struct kernel_resources {
  std::string symbol;
  int arch = 0;
  int registers = 0;
  std::int64_t shared_bytes = 0;  // static
  std::int64_t stack_bytes = 0;
  bool spills = false;
  std::optional<std::int64_t> spill_store_bytes;  // only ptxas's text has the amounts
  std::optional<std::int64_t> spill_load_bytes;
  int barriers = 0;
  int launch_bound = 0;                // threads per block; 0 if there is none, or it is not known
  std::uint64_t code_hash = 0;         // 0 if the machine code is not at hand
  extent fixed_cluster = {0, 0, 0};    // from __cluster_dims__
  const char* spills_doubt = nullptr;  // why `spills` may be false although the kernel does spill
  code_stage stage = code_stage::linked;
};

/// From sm_90 on, a cubin and nvlink count the block's reserved kilobyte among the kernel's shared memory.
inline std::int64_t without_reserved_shared(std::int64_t bytes, int arch) {
  return arch >= 90 && bytes >= 1024 ? bytes - 1024 : bytes;
}

inline std::string demangled(const std::string& symbol) {
  // The demangler recurses, so a name of no plausible length stays as it is.
  if (!symbol.starts_with("_Z") || symbol.size() > 8192) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name ? name.get() : symbol;
}

}  // namespace warptune::detail
