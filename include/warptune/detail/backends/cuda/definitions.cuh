// The CUDA backend's functions that are not inline. Include it in one file of a program, as src/cuda.cu does.
#pragma once

#include <warptune/detail/backends/cuda/backend.cuh>

// NOLINTNEXTLINE(misc-definitions-in-headers)
void warptune::require_real_gpu() {
  if (detail::runtime_is_simulated()) throw unavailable{"it cannot run on a simulated device"};
}

namespace warptune::detail {

// NOLINTNEXTLINE(misc-definitions-in-headers)
const backend_traits& cuda_traits() {
  static const backend_traits traits{
      .open = [](int ordinal) -> std::unique_ptr<backend> { return std::make_unique<cuda_backend>(ordinal); },
      .flush = "read",
      .has_architectures = true,
      .has_streams = true,
      .times_beside_compilers = true};
  return traits;
}

}  // namespace warptune::detail
