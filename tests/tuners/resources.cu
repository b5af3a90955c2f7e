// Kernels with known kinds of resources, for comparing the cubin reader with what ptxas prints.
namespace sample {

template <int Floats>
__global__ void __launch_bounds__(128) staged(float* data) {
  __shared__ float tile[Floats];
  tile[threadIdx.x] = data[0];
  __syncthreads();
  asm volatile("bar.sync 2;");
  data[1] = tile[static_cast<int>(data[2])];
}

template __global__ void staged<1000>(float*);
template __global__ void staged<200>(float*);

__global__ void dynamic(float* data) {
  extern __shared__ float any[];
  data[0] = any[threadIdx.x];
}

__global__ void with_stack(float* data) {
  float local[64];
  for (int i = 0; i < 64; ++i) local[i] = data[i];
  data[0] = local[static_cast<int>(data[64])];
}

__global__ void __maxnreg__(32) spilling(volatile float* data) {
  float held[60];
#pragma unroll
  for (int i = 0; i < 60; ++i) held[i] = data[i];
#pragma unroll
  for (int i = 0; i < 60; ++i) data[i] = held[59 - i];
}

}  // namespace sample
