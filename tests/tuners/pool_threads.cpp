// A pool on the second device, which a new thread uses without choosing a device.
#include <thread>

#include <warptune/memory/cuda.cuh>

int main() {
  cudaStream_t stream = nullptr;
  if (cudaSetDevice(1) != cudaSuccess || cudaStreamCreate(&stream) != cudaSuccess) return 2;
  warptune::memory::device_pool pool;
  int device = -1;
  std::thread([&] {
    pool.deallocate(pool.allocate(1000, stream), stream);
    pool.trim();
    cudaGetDevice(&device);
  }).join();
  return device == 0 ? 0 : 1;
}
