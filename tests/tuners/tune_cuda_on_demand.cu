// Kernels and host functions that are compiled on demand, with constants, twins and variants that fail to compile.
#include <warptune/warptune.hpp>

namespace lookup {

struct config {
  int floats = 32;
  int block = 32;
  int unused = 0;
};

static __constant__ float offsets[2];

template <class C>
__global__ void shifted(float* y) {
  static_assert(C::value.floats != 64, "64 is unlucky");
  __shared__ volatile float staged[C::value.floats];
  staged[threadIdx.x % 32] = offsets[threadIdx.x % 2];
  __syncthreads();
  if (threadIdx.x < 32) y[threadIdx.x] = staged[threadIdx.x];
}

template <class C>
cudaError_t shifted_from_host(float* y, cudaStream_t stream) {
  shifted<C><<<1, C::value.block, 0, stream>>>(y);
  return cudaGetLastError();
}

constexpr auto space = warptune::space(warptune::param("floats", &config::floats, {32, 64, 8192, 65536}),
                                       warptune::param("block", &config::block, {32, 256, 2048}),
                                       warptune::param("unused", &config::unused, {0, 1}))
                           .on_demand();

auto declare(warptune::problem& p) {
  auto y = p.output<float>(32);
  p.constant<offsets>(std::array{1.5F, 2.5F});
  p.reference(
      [](float* out) {
        for (int i = 0; i < 32; ++i) out[i] = 1.5F + static_cast<float>(i % 2);
      },
      y);
  return y;
}

WARPTUNE_KERNEL(shifted, space)(warptune::problem& p) {
  return p.launch([](config c) { return warptune::shape{1, c.block}; }, declare(p));
}

WARPTUNE_KERNEL(shifted_from_host,
                space.where([](config c) { return c.unused == 0 && c.block < 2048; }))(warptune::problem& p) {
  return p.enqueue(declare(p), p.stream());
}

}  // namespace lookup
