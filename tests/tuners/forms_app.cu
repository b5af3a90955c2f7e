// Uses device lambdas beside dispatch, and then times a chain of launches with and without overlap.
#include <cstdio>

#include <warptune/launch.cuh>

#include "forms_tuned.hpp"

template <class Body>
__global__ void run_for_each(int n, Body body) {
  if (own_index() < n) body(own_index());
}

template <int Block, class Body>
void parallel_for(int n, Body body) {
  run_for_each<<<static_cast<unsigned>(warptune::tiles(n, Block)), Block>>>(n, body);
}

template <class C>
void add_block(int* y, int n) {
  parallel_for<C::value.block>(n, [=] __device__(int i) { y[i] += C::value.block; });
}

struct own_shape {
  int grid;
  int block;
  bool dependent_launch;
};

float chain_ms(int* y, int n, bool overlaps) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaEventRecord(start);
  for (int link = 0; link < 2; ++link) {
    if (warptune::launch(increment, own_shape{n / 64, 64, overlaps}, nullptr, y, y, n) != cudaSuccess) return -1;
  }
  cudaEventRecord(end);
  cudaEventSynchronize(end);
  float time = 0;
  cudaEventElapsedTime(&time, start, end);
  return time;
}

int main() {
  constexpr int n = 16'384;
  int* y = nullptr;
  cudaMalloc(&y, n * sizeof(int));
  const auto square = [=] __device__(int i) { y[i] = i * i; };
  forms_tuned::fill_with_value::dispatch(warptune::current_gpu(), {n},
                                         [&](auto c) { parallel_for<decltype(c)::value.block>(n, square); });
  forms_tuned::fill_with_value::dispatch(warptune::current_gpu(), {n}, [&](auto c) { add_block<decltype(c)>(y, n); });

  chain_ms(y, n, false);
  const bool gains = chain_ms(y, n, true) < chain_ms(y, n, false);
  int tenth = 0;
  cudaMemcpy(&tenth, y + 10, sizeof tenth, cudaMemcpyDeviceToHost);
  std::printf("%d, %s\n", tenth, gains ? "overlapped" : "in turn");
}
