// D = A * B in half precision, by CUTLASS's Hopper kernels: TMA loads, wgmma and thread-block clusters. It is C++17.
// A and D are row-major, and B is column-major.
#pragma once

#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <functional>
#include <memory>

// It relies on the headers above.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

struct hopper_gemm_config {
  int tile_m = 128;
  int tile_n = 128;
  int cluster_m = 2;
  int cluster_n = 1;
  bool pingpong = false;  // two consumers take turns on their own tiles; else they share one
  int swizzle = 1;        // the tile scheduler takes it at run time
};

/// TMA needs every row to start on 16 bytes.
constexpr bool valid(hopper_gemm_config /*config*/, int /*m*/, int n, int k) { return n % 8 == 0 && k % 8 == 0; }

template <class C>
struct hopper_gemm_types {
  using half = cutlass::half_t;
  using row_major = cutlass::layout::RowMajor;
  using tile = cute::Shape<cute::Int<C::value.tile_m>, cute::Int<C::value.tile_n>, cute::_64>;
  using cluster = cute::Shape<cute::Int<C::value.cluster_m>, cute::Int<C::value.cluster_n>, cute::_1>;
  using epilogue_schedule = std::conditional_t<C::value.pingpong, cutlass::epilogue::TmaWarpSpecialized,
                                               cutlass::epilogue::TmaWarpSpecializedCooperative>;
  using schedule = std::conditional_t<C::value.pingpong, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                                      cutlass::gemm::KernelTmaWarpSpecializedCooperative>;
  using epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, tile, cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, row_major, 8, half, row_major, 8,
      epilogue_schedule>::CollectiveOp;
  using stages =
      cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(sizeof(typename epilogue::SharedStorage))>;
  using mainloop =
      typename cutlass::gemm::collective::CollectiveBuilder<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, half,
                                                            row_major, 8, half, cutlass::layout::ColumnMajor, 8, float,
                                                            tile, cluster, stages, schedule>::CollectiveOp;
  using kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, mainloop, epilogue>;
  using gemm = cutlass::gemm::device::GemmUniversalAdapter<kernel>;
};

using gemm_launch = std::function<cutlass::Status(cudaStream_t)>;

/// Builds the TMA descriptors once, and gives the launch. That is empty if CUTLASS declines the problem.
template <class C>
gemm_launch hopper_gemm(cutlass::half_t* d, const cutlass::half_t* a, const cutlass::half_t* b, int m, int n, int k,
                        int swizzle) {
  using gemm = typename hopper_gemm_types<C>::gemm;
  const auto rows_of = [](int length) { return cute::make_stride(std::int64_t{length}, cute::_1{}, std::int64_t{0}); };
  typename gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                     {m, n, k},
                                     {a, rows_of(k), b, rows_of(k)},
                                     {{1, 0}, nullptr, rows_of(n), d, rows_of(n)}};
  arguments.scheduler.max_swizzle_size = swizzle;
  cudaGetDevice(&arguments.hw_info.device_id);
  arguments.hw_info.sm_count =
      cutlass::KernelHardwareInfo::query_device_multiprocessor_count(arguments.hw_info.device_id);
  const auto operation = std::make_shared<gemm>();
  if (gemm::can_implement(arguments) != cutlass::Status::kSuccess || gemm::get_workspace_size(arguments) != 0)
    return {};
  const cutlass::Status ready = operation->initialize(arguments);
  return [=](cudaStream_t stream) { return ready != cutlass::Status::kSuccess ? ready : operation->run(stream); };
}
