// The CUDA backend's functions that are not inline. Include it in one file of a program, as src/cuda.cu does.
#pragma once

#include <warptune/detail/backends/cuda/backend.cuh>

// NOLINTNEXTLINE(misc-definitions-in-headers)
void warptune::require_real_gpu() {
  if (detail::runtime_is_simulated()) throw unavailable{"it cannot run on a simulated device"};
}

namespace warptune::detail {

// NOLINTNEXTLINE(misc-definitions-in-headers)
backend* open_cuda_backend(int device) { return new cuda_backend(device); }

}  // namespace warptune::detail
