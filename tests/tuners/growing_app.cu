// Launches the answers of growing_tuned.hpp at 10,000 sizes, and prints for each kernel: how many fail where the
// default config launches, at how many the choice of unbounded.hpp fits, and at how many of those it serves.
#include <cmath>
#include <cstdio>
#include <random>

#include "growing_tuned.hpp"
#include "unbounded.hpp"

namespace {

/// A capture checks a launch against the device's limits, and runs nothing.
bool launches(unsigned seed, int level, int m, int n) {
  static cudaStream_t stream = [] {
    cudaStream_t made = nullptr;
    cudaStreamCreate(&made);
    return made;
  }();
  constexpr std::array kernels = {double_first<0>, double_first<1>, double_first<2>, double_first<3>};
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  const cudaError_t status = warptune::launch(kernels.at(static_cast<std::size_t>(level)),
                                              drawn_shape(seed, level, m, n), stream, nullptr, nullptr);
  if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
  cudaGetLastError();
  return status == cudaSuccess;
}

/// Half of the sizes lie around the tuned ones, and half anywhere up to 2^24.
template <class Answer, class Unbounded>
void report(const char* name, unsigned seed, Answer answer, Unbounded unbounded) {
  std::mt19937 random(seed);
  int failed = 0;
  int fitting = 0;
  int served = 0;
  for (int i = 0; i < 10'000; ++i) {
    const auto size = [&] {
      const double unit = static_cast<double>(random()) / 0x1p32;
      return static_cast<int>(i % 2 == 0 ? 1 + 1024 * unit : std::exp2(24 * unit));
    };
    const int m = size();
    const int n = size();
    const int level = answer(m, n);
    const int wanted = unbounded(m, n);
    failed += !launches(seed, level, m, n) && launches(seed, 0, m, n) ? 1 : 0;
    if (wanted == 0 || !launches(seed, wanted, m, n)) continue;
    ++fitting;
    served += level == wanted ? 1 : 0;
  }
  std::printf("%s %d %d %d\n", name, failed, fitting, served);
}

}  // namespace

#define REPORT(kind, seed)                                                                          \
  report(                                                                                           \
      #kind, seed,                                                                                  \
      [](int m, int n) {                                                                            \
        return growing_tuned::kind##_##seed::dispatch(warptune::current_gpu(), {m, n},              \
                                                      [&]<growing_config C>() { return C.level; }); \
      },                                                                                            \
      [](int m, int n) { return unbounded::kind##_##seed::lookup(warptune::current_gpu(), {m, n}).config.level; })

int main() {
  REPORT(called, 0);
  REPORT(called, 1);
  REPORT(called, 2);
  REPORT(called, 3);
  REPORT(recorded, 6);
  REPORT(recorded, 7);
  REPORT(captured, 8);
  REPORT(captured, 9);
  REPORT(captured, 10);
  REPORT(captured, 11);
  REPORT(exiting, 12);
  REPORT(unseen, 14);
}
