// Launches clusters and cooperative grids as an application does, and prints what came of each.
#include <cstdio>
#include <numeric>
#include <vector>

#include <warptune/launch.cuh>

#include "launches.cuh"

const void* const products[] = {reinterpret_cast<const void*>(&product<product_config{2}>),
                                reinterpret_cast<const void*>(&product<product_config{4}>)};

struct own_shape {
  dim3 grid;
  dim3 block;
  dim3 cluster;
};

int main(int argc, char** /*argv*/) {
  if (argc > 1) return products[argc % 2] != nullptr ? 0 : 1;  // they are here for their machine code
  constexpr int n = passing_blocks * 32;
  std::vector<int> values(n);
  std::iota(values.begin(), values.end(), 1);
  int* x = nullptr;
  cudaMalloc(&x, sizeof(int) * (2 * n + 1));
  cudaMemcpy(x, values.data(), sizeof(int) * n, cudaMemcpyHostToDevice);
  int* y = x + n;
  int* total = y + n;
  const auto report = [&](const char* what, cudaError_t status) {
    int last = 0;
    cudaMemcpy(&last, y + n - 1, sizeof last, cudaMemcpyDeviceToHost);
    std::printf("%s: %s %d\n", what, cudaGetErrorName(status), last);
    cudaMemset(y, 0, sizeof(int) * (n + 1));
    cudaGetLastError();
  };
  report("nothing", cudaMemset(y, 0, sizeof(int) * (n + 1)));
  report("clusters of 16", warptune::launch(pass_on, passing_shape({16}), nullptr, y, x));
  report("clusters of 5", warptune::launch(pass_on, passing_shape({5}), nullptr, y, x));
  report("own struct", warptune::launch(pass_on, own_shape{passing_blocks, 32, 5}, nullptr, y, x));
  report("one wave", warptune::launch(add_total, total_shape({100'000, 1}), nullptr, y, total, x, n));
  report("two waves", warptune::launch(add_total, total_shape({100'000, 2}), nullptr, y, total, x, n));
  warptune::shape size = warptune::shape{warptune::largest_grid, 32}.at_most_per_sm(3);
  const cudaError_t status = warptune::fit_grid(pass_on, size);
  std::printf("blocks for each SM: %d\n", static_cast<int>(size.grid.x) / warptune::current_gpu().sms);
  return status;
}
