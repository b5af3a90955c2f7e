// The CUDA backend's one function that is not inline. Include it in one file of a program, as src/cuda.cu does.
#pragma once

#include <warptune/cuda/backend.cuh>

namespace warptune::detail {

// NOLINTNEXTLINE(misc-definitions-in-headers)
backend* open_cuda_backend(int device) { return new cuda_backend(device); }

}  // namespace warptune::detail
