// All that the tuner of an OpenCL kernel includes. It needs none of OpenCL's own headers.
#pragma once

#include <warptune/warptune.hpp>

#if __cplusplus >= 202002L  // else that file has said so
#include <warptune/detail/registration/opencl_binding.hpp>

namespace warptune::opencl {

/// In a kernel's type and among its arguments, a `__local` pointer to the shape's `shared_bytes`.
using local_memory = detail::opencl_local_memory;

/// An argument of a baseline that stands for the `cl_command_queue` being timed.
inline detail::opencl_queue_argument queue() { return {}; }

/// An argument of a baseline that stands for a buffer's `cl_mem`.
template <class T>
detail::opencl_memory_argument<T> memory(buffer<T> items) {
  return {{}, items};
}

}  // namespace warptune::opencl
#endif

/// Declares the `__kernel` function `name` of `file`, which reads each parameter as a macro of the parameter's name.
/// The last argument is its type in C++: `WARPTUNE_OPENCL_KERNEL(add, space, "add.cl", void(float*, const float*,
/// int))`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPTUNE_OPENCL_KERNEL(name, space, file, ...)                                                            \
  struct warptune_kernel_##name;                                                                                  \
  [[maybe_unused]] inline ::warptune::detail::opencl_binding warptune_binding_of(const warptune_kernel_##name*) { \
    return {};                                                                                                    \
  }                                                                                                               \
  WARPTUNE_MACRO_KERNEL(name, space, file, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
