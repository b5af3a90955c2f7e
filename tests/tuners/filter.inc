// A CUDA kernel that is written with macros, and reads a constant of its own file.
__constant__ float taps[4];

#ifdef BLOCK
#error a run-time parameter is no macro
#endif

__global__ void filter(float* y, int n) {
  for (int i = threadIdx.x * ITEMS; i < n; i += blockDim.x * ITEMS) {
    for (int item = 0; item < ITEMS && i + item < n; ++item) y[i + item] = taps[(i + item) % 4];
  }
}
