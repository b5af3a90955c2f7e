// What the tests of the pool on CUDA's streams share.
#pragma once

#include <dlfcn.h>
#include "../support/catch.hpp"

inline cudaStream_t independent_stream() {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  return stream;
}

/// Long enough on a GPU for the host to get far ahead.
static __global__ void dawdle() {
  for (int i = 0; i < 100; ++i) __nanosleep(500'000);
}

template <class Function>
Function* stand_in_function(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}
