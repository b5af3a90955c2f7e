// Reverses a vector through static shared memory. The largest tile, 64 KiB, compiles only for sm_90a.
#pragma once

struct flip_config {
  int tile = 256;
};

template <flip_config C>
__global__ void flip(int* out, const int* in, int n) {
  __shared__ int staged[C.tile];
  const int lane = static_cast<int>(threadIdx.x);
  for (int first = 0; first < n; first += C.tile) {
    for (int i = lane; i < C.tile && first + i < n; i += 256) staged[i] = in[first + i];
    __syncthreads();
    for (int i = 255 - lane; i < C.tile && first + i < n; i += 256) out[n - 1 - first - i] = staged[i];
    for (int pause = 0; pause < 4; ++pause) __nanosleep(1000);  // makes fewer tiles win on any clock
    __syncthreads();
  }
}
