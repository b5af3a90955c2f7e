// Runs attention for each type, with head sizes that are known only at run time, and checks each result. It is C++17.
#include <cstdio>
#include <memory>
#include <vector>
#include <warptune/launch.cuh>

#include "attention_tuned.hpp"
#include "sample_attention.hpp"

namespace {

/// Gives null if there is no memory, and then the launch fails.
template <class T>
auto on_device(const std::vector<T>& items) {
  T* copy = nullptr;
  cudaMalloc(&copy, items.size() * sizeof(T));
  cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice);
  return std::unique_ptr<T, cudaError_t (*)(void*)>(copy, cudaFree);
}

template <class T>
bool is_right(const char* type, int head, int rows, int length) {
  sample_attention<T> sample{head, rows, length};
  const auto queries = on_device(sample.queries);
  const auto keys = on_device(sample.keys);
  const auto values = on_device(sample.values);
  const auto out = on_device(sample.out);
  const auto fetch = [&](cudaError_t status) {
    if (status == cudaSuccess) {
      status = cudaMemcpy(sample.out.data(), out.get(), sample.out.size() * sizeof(float), cudaMemcpyDeviceToHost);
    }
    if (status != cudaSuccess) std::printf(", %s", cudaGetErrorString(status));
  };

  const auto whole = [&](auto c, auto size, whole_config chosen) {
    constexpr int Head = decltype(size)::value;
    std::printf("whole lanes=%d unroll=%d block=%d", chosen.lanes, chosen.unroll, chosen.block);
    fetch(warptune::launch(attend_whole<T, Head, decltype(c)::value.lanes, decltype(c)::value.unroll>,
                           whole_shape<Head>(chosen, rows, length), nullptr, out.get(), queries.get(), keys.get(),
                           values.get(), length));
    return sample.template check<Head>();
  };
  const auto split = [&](auto c, auto size, split_config chosen) {
    constexpr int Head = decltype(size)::value;
    std::printf("split lanes=%d block=%d parts=%d", chosen.lanes, chosen.block, chosen.parts);
    const auto scratch = on_device(std::vector<float>(static_cast<std::size_t>(split_scratch(chosen, Head, rows))));
    fetch(attend_split<T, Head, decltype(c)::value.lanes>(out.get(), queries.get(), keys.get(), values.get(), rows,
                                                          length, scratch.get(), chosen, nullptr));
    return sample.template check<Head>();
  };
  const auto matched = attention_tuned::lookup<T>(warptune::current_gpu(), {head}, {rows, length}).matched;
  std::printf("%s, head %d, %d x %d: %s gives ", type, head, rows, length, origin(matched));
  return attention_tuned::dispatch<T>(warptune::current_gpu(), {head}, {rows, length}, whole, split);
}

bool are_right(int head, int rows, int length) {
  bool right = is_right<float>("float", head, rows, length);
  right = is_right<__half>("__half", head, rows, length) && right;
  return is_right<__nv_bfloat16>("__nv_bfloat16", head, rows, length) && right;
}

}  // namespace

int main() {
  bool right = true;
  for (const int head : {32, 64, 128, 256}) {
    right = are_right(head, 5, 37) && right;
    right = are_right(head, 2, 301) && right;
  }
  return right ? 0 : 1;
}
