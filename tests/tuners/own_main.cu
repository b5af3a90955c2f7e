// A program with its own main that calls the tuner as a library. Tests build it with one nvcc line.
#include <cstdio>

#include <warptune/tune.hpp>

struct fill_config {
  int block = 32;
};

template <fill_config C>
__global__ void fill(int* out, int n) {
  const int i = static_cast<int>(blockIdx.x * C.block + threadIdx.x);
  if (i < n) out[i] = i;
}

WARPTUNE_KERNEL(fill, warptune::space(warptune::param("block", &fill_config::block, {32, 256})))(warptune::problem& p) {
  const int n = p.size("n", {4096});
  return p.launch([=](fill_config c) { return warptune::shape{warptune::tiles(n, c.block), c.block}; },
                  p.output<int>(n), n);
}

int main(int argc, char** /*argv*/) try {
  if (argc > 1) cudaFree(nullptr);  // the mistake of using CUDA first
  for (const warptune::tune_result& each : warptune::tune({.quiet = true})) {
    std::printf("%s %s: %s, %.2fx\n", each.kernel.c_str(), each.problem.c_str(), each.config.c_str(), each.speedup);
  }
} catch (const warptune::error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return static_cast<int>(failure.status());
}
