// Tunes a policy for a CUB algorithm over three types, against the policies that CUB ships.
#include <numeric>

#include <warptune/warptune.hpp>

#include "scan.cuh"

constexpr auto types = warptune::family(warptune::key<int, long long, float>("type"));

template <class T>
constexpr auto space() {
  return warptune::space(
             warptune::param("block", &scan_config::block, {64, 128, 256, 512}),
             warptune::param("items", &scan_config::items, warptune::range(7, 23, 4)),
             warptune::param("transposes", &scan_config::transposes),
             warptune::param("method", &scan_config::method, {cub::BLOCK_SCAN_WARP_SCANS, cub::BLOCK_SCAN_RAKING}))
      .where([](scan_config c) { return c.block * c.items * int{sizeof(T)} < 47 * 1024; })  // a tile in shared memory
      .on_demand()
      .per_target();
}

WARPTUNE_FAMILY(scan, types, (class T), space<T>(), scan<carrier, T>)(warptune::problem& p) {
  const int n = p.size("n", {1 << 16, 1 << 26});
  auto x = p.input<T>(n, warptune::uniform(-9, 9)).named("x");
  auto sums = p.output<T>(n).named("sums");
  auto storage = p.scratch<char>(scan_storage_bytes(n)).named("storage");
  p.moves_bytes(2 * sizeof(T) * n);
  p.reference([=](T* out, const T* in) { std::inclusive_scan(in, in + n, out, std::plus<>(), 0.0); }, sums, x);
  p.baseline("cub::DeviceScan", cub_scan<T>, storage, sums, x, n, p.stream());
  return p.enqueue(storage, sums, x, n, p.stream());
}
