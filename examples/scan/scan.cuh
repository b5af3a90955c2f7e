// CUB's own device-wide prefix sum, under a tuning policy of ours. It is C++17.
#pragma once

#include <cub/device/device_scan.cuh>

struct scan_config {
  int block = 128;
  int items = 15;
  bool transposes = true;  // loads and stores go through shared memory
  cub::BlockScanAlgorithm method = cub::BLOCK_SCAN_WARP_SCANS;
};

/// What CUB calls a policy hub: one policy for every architecture.
template <class C>
struct scan_policy {
  struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
    using ScanPolicyT = cub::AgentScanPolicy<
        C::value.block, C::value.items, int,
        C::value.transposes ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT, cub::LOAD_DEFAULT,
        C::value.transposes ? cub::BLOCK_STORE_WARP_TRANSPOSE : cub::BLOCK_STORE_DIRECT, C::value.method>;
  };
};

struct add_integers {
  __host__ __device__ int operator()(int a, int b) const { return a + b; }
};

// CUB's dispatch layer gained an argument in version 3.
#if CUB_VERSION >= 300000
template <class Policy>
using scan_dispatch =
    cub::DispatchScan<const int*, int*, add_integers, cub::NullType, unsigned, int, cub::ForceInclusive::No, Policy>;
#else
template <class Policy>
using scan_dispatch = cub::DispatchScan<const int*, int*, add_integers, cub::NullType, unsigned, int, Policy>;
#endif

/// As with CUB's own functions, a null `storage` only asks for its size.
template <class C>
cudaError_t scan(void* storage, std::size_t& bytes, int* sums, const int* x, int n, cudaStream_t stream) {
  return scan_dispatch<scan_policy<C>>::Dispatch(storage, bytes, x, sums, add_integers{}, cub::NullType{},
                                                 static_cast<unsigned>(n), stream);
}
