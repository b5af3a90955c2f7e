// OpenCL's headers at version 1.2, which every vendor has; its errors as exceptions, and owners of its handles.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <memory>
#include <string>

#include <warptune/detail/records/outcome.hpp>

namespace warptune::detail {

inline std::string opencl_error_text(cl_int code) {
  constexpr std::pair<cl_int, const char*> names[] = {
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
      {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
      {CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY"},
      {CL_INVALID_VALUE, "CL_INVALID_VALUE"},
      {CL_INVALID_MEM_OBJECT, "CL_INVALID_MEM_OBJECT"},
      {CL_INVALID_BUILD_OPTIONS, "CL_INVALID_BUILD_OPTIONS"},
      {CL_INVALID_ARG_VALUE, "CL_INVALID_ARG_VALUE"},
      {CL_INVALID_ARG_SIZE, "CL_INVALID_ARG_SIZE"},
      {CL_INVALID_WORK_GROUP_SIZE, "CL_INVALID_WORK_GROUP_SIZE"},
      {CL_INVALID_GLOBAL_WORK_SIZE, "CL_INVALID_GLOBAL_WORK_SIZE"},
      {CL_INVALID_BUFFER_SIZE, "CL_INVALID_BUFFER_SIZE"}};
  for (const auto& [number, name] : names) {
    if (number == code) return name;
  }
  return "the OpenCL error " + std::to_string(code);
}

/// OpenCL does not say whether a context has survived, so the worker is replaced after either status.
inline void check_opencl(cl_int code, const char* action, status kind = status::launch_error) {
  if (code != CL_SUCCESS)
    throw candidate_failure{kind, std::string(action) + " fails with " + opencl_error_text(code),
                            code != CL_OUT_OF_HOST_MEMORY && code != CL_MEM_OBJECT_ALLOCATION_FAILURE,
                            code == CL_OUT_OF_RESOURCES || code == CL_INVALID_WORK_GROUP_SIZE};
}

template <auto Release>
struct opencl_deleter {
  template <class T>
  void operator()(T* handle) const {
    Release(handle);
  }
};

template <class Handle, auto Release>
using owned_opencl = std::unique_ptr<std::remove_pointer_t<Handle>, opencl_deleter<Release>>;

/// The answer of one of the clGet...Info functions, or zero if it has none.
template <class T, class Query, class... Subject>
T opencl_info(Query query, Subject... subject) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t bytes = 0;
    query(subject..., 0, nullptr, &bytes);
    std::string text(bytes + 1, '\0');
    query(subject..., bytes, text.data(), nullptr);
    text.resize(text.find('\0'));
    return text;
  } else {
    T value{};
    query(subject..., sizeof value, &value, nullptr);
    return value;
  }
}

}  // namespace warptune::detail
