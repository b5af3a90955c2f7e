// How the arguments of an OpenCL kernel and of its baselines reach the backend, without OpenCL's own headers.
#pragma once

#include <warptune/problem/buffer.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): these are OpenCL's names
struct _cl_command_queue;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier)

namespace warptune::detail {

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

struct opencl_local_memory {};

/// OpenCL has to be told what each argument is.
struct opencl_argument {
  const void* value;
  std::size_t bytes;
  bool is_buffer;
  bool is_local;
};

const backend_traits& opencl_traits();  // defined by src/opencl.cpp

struct opencl_binding {
  static constexpr bool has_host_functions = false;
  static const backend_traits& traits() { return opencl_traits(); }

  template <class... Parameters>
  struct launcher {
    const frame* now;
    void operator()(Parameters... arguments) const {
      opencl_argument all[] = {{&arguments, sizeof(Parameters), std::is_pointer_v<Parameters>,
                                std::is_same_v<Parameters, opencl_local_memory>}...,
                               {}};
      void* pointers[sizeof...(Parameters) + 1] = {};
      for (std::size_t i = 0; i != sizeof...(Parameters); ++i) pointers[i] = &all[i];
      now->launch(*now, pointers);
    }
  };
};

}  // namespace warptune::detail
