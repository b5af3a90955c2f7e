// Runs attention on the CPU for each type and head size, and checks each result. It is C++17.
#include <cstdio>

#include "host_attention_tuned.hpp"
#include "sample_attention.hpp"

namespace {

template <class T>
bool is_right(const char* type, int head, int rows, int length) {
  sample_attention<T> sample{head, rows, length};
  const auto run = [&](auto attend, int block) {
    attend(sample.out.data(), sample.queries.data(), sample.keys.data(), sample.values.data(), rows, length, block);
  };
  const auto streamed = [&](auto c, auto size, streamed_config chosen) {
    constexpr int Head = decltype(size)::value;
    std::printf("streamed queries=%d block=%d", chosen.queries, chosen.block);
    run(attend_streamed<T, Head, decltype(c)::value.queries>, chosen.block);
    return sample.template check<Head>();
  };
  const auto tiled = [&](auto c, auto size, tiled_config chosen) {
    constexpr int Head = decltype(size)::value;
    std::printf("tiled vectors=%d unroll=%d block=%d", chosen.vectors, chosen.unroll, chosen.block);
    run(attend_tiled<T, Head, decltype(c)::value.vectors, decltype(c)::value.unroll>, chosen.block);
    return sample.template check<Head>();
  };
  const auto matched = host_attention_tuned::lookup<T>({}, {head}, {rows, length}).matched;
  std::printf("%s, head %d, %d x %d: %s gives ", type, head, rows, length, origin(matched));
  return host_attention_tuned::dispatch<T>({}, {head}, {rows, length}, streamed, tiled);
}

bool are_right(int head, int rows, int length) {
  bool right = is_right<float>("float", head, rows, length);
  right = is_right<bfloat16>("bfloat16", head, rows, length) && right;
  return is_right<fixed8>("fixed8", head, rows, length) && right;
}

}  // namespace

int main() {
  bool right = true;
  for (const int head : {32, 64, 128, 256}) {
    right = are_right(head, 1, 1001) && right;
    right = are_right(head, 45, 301) && right;
  }
  return right ? 0 : 1;
}
