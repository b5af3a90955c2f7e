// Kernels as libraries have them: with run-time parameters, set-up, their own number types, and macros.
#include <cuda_fp8.h>

#include <cstdlib>
#include <functional>

#include <warptune/warptune.hpp>

struct copy_config {
  int items = 1;
  int block = 32;
};

constexpr auto space = warptune::space(warptune::param("ITEMS", &copy_config::items, {1, 2, 4}),
                                       warptune::param("BLOCK", &copy_config::block, {32, 64, 128}).at_run_time());

constexpr warptune::shape one_block(copy_config c) { return {1, c.block}; }

/// Stands in for a TMA descriptor.
struct alignas(64) descriptor {
  const __nv_fp8_e4m3* data;
  int count;
  int block;
};

/// Config 4 copies the wrong way round.
template <copy_config C>
__global__ void copy_bytes(__nv_fp8_e4m3* y, descriptor from) {
  for (int i = static_cast<int>(threadIdx.x); i < from.count; i += from.block)
    y[i] = from.data[C.items == 4 ? from.count - 1 - i : i];
}

WARPTUNE_KERNEL(copy_bytes, space.on_demand())(warptune::problem& p) {
  auto x = p.input<__nv_fp8_e4m3>(200);
  auto y = p.output<__nv_fp8_e4m3>(200).named("y");
  const auto describe = [](const __nv_fp8_e4m3* data, int block) { return descriptor{data, 200, block}; };
  auto from = p.set_up(describe, x, p.config(&copy_config::block));
  return p.launch(one_block, y, from);
}

__global__ void fill_table(float* table, float value) {
  for (int pause = 0; pause < 50; ++pause) __nanosleep(20'000);
  table[threadIdx.x] = value;
}

__global__ void read_table(float* y, const float* table) { y[threadIdx.x] = table[threadIdx.x]; }

/// Its set-up takes about a millisecond, and leaves a table in scratch memory.
template <copy_config C>
std::function<cudaError_t(cudaStream_t)> prepared(float* y, float* table, cudaStream_t stream) {
  if (C.items == 4) return {};
  fill_table<<<1, 32, 0, stream>>>(table, 3);
  return [=](cudaStream_t timed) {
    read_table<<<1, 32, 0, timed>>>(y, table);
    return cudaGetLastError();
  };
}

WARPTUNE_KERNEL(prepared, space)(warptune::problem& p) {
  return p.enqueue_prepared(p.output<float>(32), p.scratch<float>(32), p.stream());
}

/// Tests name a mistake to make.
bool makes(const char* mistake) {
  const char* asked = std::getenv("MISTAKE");
  return asked != nullptr && std::strcmp(asked, mistake) == 0;
}

WARPTUNE_MACRO_KERNEL(filter, space, "filter.inc", void(float*, int))(warptune::problem& p) {
  auto y = p.output<float>(100);
  if (makes("name")) {
    p.constant("tap", 1.0F);
  } else if (makes("type")) {
    p.constant("taps", std::array{1.0, 2.0});
  } else if (makes("size")) {
    p.constant("taps", std::vector<float>(5, 1));
  } else {
    p.constant("taps", std::array{1.0F, 2.0F, 3.0F, 4.0F});
  }
  p.reference(
      [](float* out) {
        for (int i = 0; i < 100; ++i) out[i] = static_cast<float>(1 + i % 4);
      },
      y);
  return p.launch(one_block, y, 100);
}
