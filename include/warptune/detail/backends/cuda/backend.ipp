// The CUDA backend's host half.
#pragma once

#include <warptune/detail/backends/cuda/backend.hpp>

namespace warptune::detail {

std::unique_ptr<backend> open_cuda_backend(int ordinal) { return std::make_unique<cuda_backend>(ordinal); }

}  // namespace warptune::detail
