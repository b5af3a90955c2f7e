// Uses all that an application can: scripts/toolchains compiles it as C++17 with the oldest nvcc that it has.
#include <warptune/launch.cuh>

#include "layer_norm_tuned.hpp"
#include "strided_tuned.hpp"

template <class C>
__global__ void fill_width(int* y, int passes) {
  y[threadIdx.x] = C::value.width * passes;
}

struct own_shape {
  dim3 grid;
  dim3 block;
  int shared_bytes;
};

struct launch_by_type {
  template <class C>
  cudaError_t operator()(strided_config chosen) const {
    return warptune::launch(fill_width<C>, own_shape{1, 32, 0}, nullptr, nullptr, chosen.passes);
  }
};

static_assert(__cplusplus == 201703L && strided_tuned::built_in::lookup({}, {7}).config.width == 1);

int main() {
  const warptune::gpu& device = warptune::current_gpu();
  const layer_norm_config config = layer_norm_tuned::lookup(device, {64, 768}).config;
  const warptune::shape size = layer_norm_shape(config, 64, 768).in_clusters_of(2).cooperatively().at_most_waves(1);
  const cudaError_t by_lambda = strided_tuned::built_in::dispatch(device, {7}, [&](auto c, strided_config chosen) {
    return warptune::launch(fill_width<decltype(c)>, size, nullptr, nullptr, chosen.passes);
  });
  return by_lambda + strided_tuned::built_in::dispatch(device, {8}, launch_by_type{});
}
