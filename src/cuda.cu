// The whole CUDA backend as one file, for builds without CMake.
#include "parts/cuda_kernels.cu"

#ifndef __CUDA_ARCH__
#include "parts/cuda_host.cpp"
#endif
