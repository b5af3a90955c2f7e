// Tunes a policy for a CUB algorithm, against the policy that CUB ships.
#include <numeric>

#include <warptune/warptune.hpp>

#include "scan.cuh"

constexpr auto space = warptune::space(warptune::param("block", &scan_config::block, {64, 128, 256, 512}),
                                       warptune::param("items", &scan_config::items, warptune::range(7, 23, 4)),
                                       warptune::param("transposes", &scan_config::transposes),
                                       warptune::param("method", &scan_config::method,
                                                       {cub::BLOCK_SCAN_WARP_SCANS, cub::BLOCK_SCAN_RAKING}))
                           .on_demand();

template <class C>
cudaError_t scan_in(void* storage, std::size_t bytes, int* sums, const int* x, int n, cudaStream_t stream) {
  return scan<C>(storage, bytes, sums, x, n, stream);
}

WARPTUNE_KERNEL_AS(scan, space, scan_in<carrier>)(warptune::problem& p) {
  const int n = p.size("n", {1 << 16, 1 << 26});
  auto x = p.input<int>(n, warptune::uniform(-9, 9)).named("x");
  auto sums = p.output<int>(n).named("sums");
  auto storage = p.scratch<char>(4096 + n / 8).named("storage");  // enough for the smallest tile
  p.moves_bytes(2 * sizeof(int) * n);
  p.reference([=](int* out, const int* in) { std::partial_sum(in, in + n, out); }, sums, x);
  const auto cub_scan = [=](void* room, std::size_t bytes, int* out, const int* in, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(room, bytes, in, out, n, stream);
  };
  p.baseline("cub::DeviceScan", cub_scan, storage, storage.count(), sums, x, p.stream());
  return p.enqueue(storage, storage.count(), sums, x, n, p.stream());
}
