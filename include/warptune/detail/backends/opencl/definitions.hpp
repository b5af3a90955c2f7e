// The OpenCL backend's one function that is not inline. Include it in one file of a program, as src/opencl.cpp does.
#pragma once

#include <warptune/detail/backends/opencl/backend.hpp>

namespace warptune::detail {

// NOLINTNEXTLINE(misc-definitions-in-headers)
backend* open_opencl_backend(int device) { return new opencl_backend(device); }

}  // namespace warptune::detail
