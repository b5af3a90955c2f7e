// A family of 200 CUDA kernels whose members are compiled on demand.
#include <warptune/warptune.hpp>

struct many_config {
  int block = 32;
};

__constant__ int many_bias;

template <class T, int Offset, int Block>
__global__ void add_offset(T* y, const T* x, int n) {
  const int i = static_cast<int>(blockIdx.x) * Block + static_cast<int>(threadIdx.x);
  if (i < n) y[i] = x[i] + static_cast<T>(Offset + many_bias);
}

template <class T, int Offset>
void add_on_host(T* y, const T* x, int n) {
  for (int i = 0; i < n; ++i) y[i] = x[i] + Offset + 5;
}

template <class T, int Offset>
void add_plainly(T* y, const T* x, int n, cudaStream_t stream) {
  if (n > 0) add_offset<T, Offset, 96><<<static_cast<unsigned>(warptune::tiles(n, 96)), 96, 0, stream>>>(y, x, n);
}

constexpr warptune::shape many_shape(many_config c, int n) { return {warptune::tiles(n, c.block), c.block}; }

constexpr auto space = warptune::space(warptune::param("block", &many_config::block, {32, 64}));
constexpr auto members =
    warptune::family(warptune::key<int, float>("type"), warptune::key("offset", warptune::range(1, 100))).on_demand();

WARPTUNE_FAMILY(many, members, (class T, int Offset), space, add_offset<T, Offset, config.block>)
(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto x = p.input<T>(n, warptune::uniform(1, 99));
  auto y = p.output<T>(n);
  p.constant<many_bias>(5);
  p.reference(add_on_host<T, Offset>, y, x, n);
  p.baseline("plain", add_plainly<T, Offset>, y, x, n, p.stream());
  return p.launch(many_shape, y, x, n);
}
