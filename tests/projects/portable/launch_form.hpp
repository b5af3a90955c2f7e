// Launches a kernel through a generated header, as CUDA or as HIP. In plain C++ it calls a function instead.
#pragma once

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#if defined(__HIP__) || defined(__CUDACC__)
template <class Carrier, int Block>
__global__ void fill_block(int* y) {
  y[threadIdx.x] = Block;
}
#endif

struct launch_form {
  int* y;

  template <class Carrier, class Config>
  void operator()(Carrier /*constant*/, const Config& /*chosen*/) const {
    constexpr int tuned_block = Carrier::value.block;
#if defined(__HIP__) || defined(__CUDACC__)
    fill_block<Carrier, tuned_block><<<1, tuned_block>>>(y);
#else
    *y = tuned_block;
#endif
  }
};
