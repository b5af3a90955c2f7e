// Multiplies matrices with the generated header's configs, checks them, and times them beside the default config.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "matmul_tuned.hpp"
#include "plain_matmul.hpp"

namespace {

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Floats on a cache-line boundary, as the tuner's buffers are.
class matrix {
 public:
  matrix(int rows, int columns) : lines_(static_cast<std::size_t>(rows * columns / 16) + 1) {
    for (int i = 0; i < rows * columns; ++i) data()[i] = static_cast<float>(i % 7 - 3);
  }
  float* data() { return lines_.front().values; }

 private:
  struct alignas(64) line {
    float values[16];
  };
  std::vector<line> lines_;
};

bool compare(int m, int n, int k) {
  matrix a(m, k);
  matrix b(k, n);
  matrix c(m, n);
  matrix expected(m, n);
  const matmul_config used = matmul_tuned::lookup({}, {.m = m, .n = n, .k = k}).config;
  matrix scratch(1, std::max(matmul_scratch(used), matmul_scratch({})));
  const auto run = [&]<matmul_config C>() { matmul<C>(c.data(), a.data(), b.data(), scratch.data(), m, n, k); };

  std::vector<double> before;
  std::vector<double> after;
  for (int round = 0; round < 51; ++round) {
    before.push_back(milliseconds([&] { run.operator()<matmul_config{}>(); }));
    after.push_back(milliseconds([&] { matmul_tuned::dispatch({}, {.m = m, .n = n, .k = k}, run); }));
  }
  plain_matmul(expected.data(), a.data(), b.data(), m, n, k);
  const bool right =
      std::equal(c.data(), c.data() + std::ptrdiff_t{m} * n, expected.data());  // small integers add exactly
  std::printf("%4d x %4d x %4d  tile %dx%d  default %7.3f ms  tuned %7.3f ms  speed-up %.2fx  %s\n", m, n, k, used.rows,
              used.vectors * used.width, median(before), median(after), median(before) / median(after),
              right ? "correct" : "WRONG");
  return right;
}

}  // namespace

int main() {
  bool right = compare(96, 96, 96);
  right = compare(512, 512, 512) && right;
  right = compare(1024, 24, 1024) && right;
  right = compare(401, 383, 419) && right;  // never tuned: it takes the nearest size's config
  return right ? 0 : 1;
}
