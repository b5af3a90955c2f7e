// The CUDA backend's host half.
#pragma once

#include <warptune/detail/backends/cuda/backend.hpp>

namespace warptune::detail {

template <default_stream StreamZero>
std::unique_ptr<backend> open_cuda_backend(int ordinal) {
  return std::make_unique<cuda_backend>(ordinal, StreamZero);
}

template std::unique_ptr<backend> open_cuda_backend<default_stream::legacy>(int);
template std::unique_ptr<backend> open_cuda_backend<default_stream::per_thread>(int);

}  // namespace warptune::detail
