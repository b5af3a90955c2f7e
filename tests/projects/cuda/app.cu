#include <cstdio>

#include <warptune/launch.cuh>

#include "flip_tuned.hpp"

int main() {
  int values[] = {1, 2, 3};
  int* data = nullptr;
  cudaMalloc(&data, 2 * sizeof values);
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  const cudaError_t status = flip_tuned::dispatch(warptune::current_gpu(), {.n = 3}, [&]<flip_config C>() {
    std::printf("tile=%d ", C.tile);
    return warptune::launch(flip<C>, warptune::shape{1, 256}, nullptr, data + 3, data, 3);
  });
  cudaMemcpy(values, data + 3, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d\n", values[0], values[1], values[2]);
  return status;
}
