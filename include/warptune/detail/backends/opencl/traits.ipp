// What the engine has to know of OpenCL. Its device may be the CPU, so nothing is timed while a driver compiles.
#pragma once

#include <warptune/detail/backends/opencl/backend.hpp>

namespace warptune::detail {

const backend_traits& opencl_traits() {
  static constexpr backend_traits traits{
      .open = [](int ordinal) -> std::unique_ptr<backend> { return std::make_unique<opencl_backend>(ordinal); },
      .plans_for = "OpenCL, whose limits only a device can tell",
      .builds_in_worker = true};
  return traits;
}

}  // namespace warptune::detail
