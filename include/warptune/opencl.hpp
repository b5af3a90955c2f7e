// All that the tuner of an OpenCL kernel includes. It needs none of OpenCL's own headers.
#pragma once

#include <warptune/warptune.hpp>

#if __cplusplus >= 202002L  // else that file has said so

// NOLINTBEGIN(bugprone-reserved-identifier): these are OpenCL's names
struct _cl_command_queue;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier)

namespace warptune {
namespace detail {

/// What a frame's stream points to under OpenCL.
struct opencl_handles {
  _cl_command_queue* queue;
  callback<_cl_mem*(const void* pointer)> buffer_at;
};

struct opencl_queue_argument : placeholder {
  static _cl_command_queue* resolve(const frame& now) { return static_cast<opencl_handles*>(now.stream)->queue; }
};

template <class T>
struct opencl_memory_argument : placeholder {
  buffer<T> items;
  _cl_mem* resolve(const frame& now) const {
    return static_cast<opencl_handles*>(now.stream)->buffer_at(items.resolve(now));
  }
};

}  // namespace detail

namespace opencl {

/// In a kernel's type and among its arguments, a `__local` pointer to the shape's `shared_bytes`.
using local_memory = detail::opencl_local_memory;

/// An argument of a baseline that stands for the `cl_command_queue` being timed.
inline detail::opencl_queue_argument queue() { return {}; }

/// An argument of a baseline that stands for a buffer's `cl_mem`.
template <class T>
detail::opencl_memory_argument<T> memory(buffer<T> items) {
  return {{}, items};
}

}  // namespace opencl
}  // namespace warptune
#endif

/// Declares the `__kernel` function `name` of `file`, which reads each parameter as a macro of the parameter's name.
/// The last argument is its type in C++: `WARPTUNE_OPENCL_KERNEL(add, space, "add.cl", void(float*, const float*,
/// int))`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPTUNE_OPENCL_KERNEL(name, space, file, ...)                                 \
  struct warptune_kernel_##name;                                                       \
  [[maybe_unused]] inline void warptune_marks_opencl(const warptune_kernel_##name*) {} \
  WARPTUNE_MACRO_KERNEL(name, space, file, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
