// CUB's own device-wide prefix sum, under a tuning policy of ours. It is C++17.
#pragma once

#include <cub/device/device_scan.cuh>

struct scan_config {
  int block = 128;
  int items = 15;
  bool transposes = true;  // loads and stores go through shared memory
  cub::BlockScanAlgorithm method = cub::BLOCK_SCAN_WARP_SCANS;

  constexpr auto load() const { return transposes ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT; }
  constexpr auto store() const { return transposes ? cub::BLOCK_STORE_WARP_TRANSPOSE : cub::BLOCK_STORE_DIRECT; }
};

/// Enough for the smallest tile.
constexpr std::size_t scan_storage_bytes(int n) { return 4096 + static_cast<std::size_t>(n) / 8; }

/// The scan under CUB's own policy.
template <class T>
cudaError_t cub_scan(void* storage, T* sums, const T* x, int n, cudaStream_t stream) {
  std::size_t bytes = scan_storage_bytes(n);
  return cub::DeviceScan::InclusiveSum(storage, bytes, x, sums, n, stream);
}

#if CUB_VERSION >= 300500
#include <cuda/execution>

#include <warptune/policy_selector.cuh>

#include "lent_storage.cuh"

struct scan_policy {
  constexpr cub::ScanPolicy operator()(scan_config c) const {
    const cub::LookbackDelayPolicy delay{cub::LookbackDelayAlgorithm::fixed_delay, 350, 450};
    return {
        cub::ScanAlgorithm::lookback, {c.block, c.items, c.load(), cub::LOAD_DEFAULT, c.store(), c.method, delay}, {}};
  }
};

template <class C, class T>
cudaError_t scan(void* storage, T* sums, const T* x, int n, cudaStream_t stream) {
  const auto tuning = cuda::execution::tune(warptune::policy_selector<C, scan_policy>{});
  const cuda::std::execution::prop memory{cuda::mr::get_memory_resource, lent_storage{storage, scan_storage_bytes(n)}};
  return cub::DeviceScan::InclusiveSum(x, sums, n, cuda::std::execution::env{cuda::stream_ref{stream}, memory, tuning});
}
#else
/// Before CCCL 3.5, a policy reaches CUB only through its dispatch layer, as a policy hub.
template <class C>
struct scan_policy_hub {
  // CUB scales a policy to the size of its items, and `int` leaves it as it is.
  struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
    using ScanPolicyT = cub::AgentScanPolicy<C::value.block, C::value.items, int, C::value.load(), cub::LOAD_DEFAULT,
                                             C::value.store(), C::value.method>;
  };
};

template <class C, class T>
cudaError_t scan(void* storage, T* sums, const T* x, int n, cudaStream_t stream) {
  using plus = cuda::std::plus<>;
#if CUB_VERSION >= 300000
  using dispatch =
      cub::DispatchScan<const T*, T*, plus, cub::NullType, unsigned, T, cub::ForceInclusive::No, scan_policy_hub<C>>;
#else
  using dispatch = cub::DispatchScan<const T*, T*, plus, cub::NullType, unsigned, T, scan_policy_hub<C>>;
#endif
  std::size_t bytes = scan_storage_bytes(n);
  return dispatch::Dispatch(storage, bytes, x, sums, plus{}, cub::NullType{}, static_cast<unsigned>(n), stream);
}
#endif
