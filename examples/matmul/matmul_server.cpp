// Serves a stream of requests of many sizes, as a small inference engine does, with the table and with the default
// config.
//
//   matmul_server [SEED [REQUESTS]]
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

#include "matmul_tuned.hpp"
#include "plain_matmul.hpp"

namespace {

struct alignas(64) buffers {
  static constexpr int most = 1024 * 1024;
  float a[most], b[most], c[most], expected[most], scratch[most];
} memory;

struct request {
  int m, n, k;

  friend auto operator<=>(const request&, const request&) = default;
};

/// Four layers of fixed shapes, and one of attention, for a batch of 1 to 512 tokens.
request draw(std::mt19937& random) {
  const auto tokens = static_cast<int>(std::exp2(9 * (static_cast<double>(random()) / 0x1p32)));
  const request layers[] = {
      {tokens, 768, 256}, {tokens, 256, 1024}, {tokens, 256, 256}, {tokens, 24, 256}, {tokens, tokens, 64}};
  return layers[random() % std::size(layers)];
}

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) {
  std::mt19937 random(argc > 1 ? static_cast<unsigned>(std::atoi(argv[1])) : 1);
  const int requests = argc > 2 ? std::atoi(argv[2]) : 2000;
  for (int i = 0; i < buffers::most; ++i) memory.a[i] = memory.b[buffers::most - 1 - i] = static_cast<float>(i % 7 - 3);

  double times[2] = {};
  std::set<request> checked;
  bool right = true;
  for (int i = 0; i < requests; ++i) {
    const request r = draw(random);
    const auto run = [&]<matmul_config C>() { matmul<C>(memory.c, memory.a, memory.b, memory.scratch, r.m, r.n, r.k); };
    // Whichever goes second finds the data in the cache, so they take turns.
    for (const int tuned : {i % 2, 1 - i % 2}) {
      times[tuned] += seconds(
          [&] { tuned == 1 ? matmul_tuned::dispatch({}, {r.m, r.n, r.k}, run) : run.operator()<matmul_config{}>(); });
      if (tuned == 0 || !checked.insert(r).second) continue;
      plain_matmul(memory.expected, memory.a, memory.b, r.m, r.n, r.k);
      right = right && std::equal(memory.c, memory.c + std::ptrdiff_t{r.m} * r.n,
                                  memory.expected);  // small integers add exactly
    }
  }
  std::printf("%d requests of %zu sizes: default %.1f ms, tuned %.1f ms, speed-up %.2fx, %s\n", requests,
              checked.size(), 1e3 * times[0], 1e3 * times[1], times[0] / times[1], right ? "correct" : "WRONG");
  return right ? 0 : 1;
}
