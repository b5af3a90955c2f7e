// Loads a variant that was compiled as a shared object. It stays loaded for as long as the worker lives.
#pragma once

#include <dlfcn.h>

#include <warptune/detail/measure/backend.hpp>

namespace warptune::detail {

/// The value of the object's pointer variable `symbol`.
inline void* exported_pointer(const std::string& module, const std::string& symbol) {
  void* handle = ::dlopen(module.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* place = handle != nullptr ? ::dlsym(handle, symbol.c_str()) : nullptr;
  if (place == nullptr) {
    const std::string cause = ::dlerror();
    throw candidate_failure{status::launch_error,
                            "its shared object does not load: " + cause.substr(cause.rfind('/') + 1), false};
  }
  return *static_cast<void**>(place);
}

inline entry_point function_of_program(const program& code) {
  return code.module.empty() ? code.function : bits_as<entry_point>(exported_pointer(code.module, code.symbol));
}

inline void require_room(const constant_spec& constant, std::size_t capacity) {
  if (constant.name == nullptr || constant.bytes.size() <= capacity) return;
  throw candidate_failure{status::launch_error, std::to_string(constant.bytes.size()) + " bytes do not fit the " +
                                                    std::to_string(capacity) + " of the constant " + constant.name};
}

/// Each object has its own copy of a variable, apart from the tuner's. Null if the tuner has none.
inline const void* address_of_constant(const program& code, const std::vector<constant_spec>& constants,
                                       std::size_t index) {
  if (code.module.empty()) return constants[index].symbol;
  if (constants[index].name != nullptr)
    require_room(constants[index],
                 bits_as<std::size_t>(exported_pointer(code.module, code.constants.at(index) + "_bytes")));
  return exported_pointer(code.module, code.constants.at(index));
}

}  // namespace warptune::detail
