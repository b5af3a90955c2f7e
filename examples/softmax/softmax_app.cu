// Runs the tuned softmax at sizes that nobody tuned, and checks each result.
#include <cstdio>
#include <vector>
#include <warptune/launch.cuh>

#include "plain_softmax.hpp"
#include "softmax_tuned.hpp"

namespace {

bool is_right(int rows, int columns) {
  const auto count = static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7 % 23) / 4;
  std::vector<float> expected(count);
  plain_softmax(expected.data(), values.data(), rows, columns);

  float* in = nullptr;
  if (cudaMalloc(&in, 2 * count * sizeof(float)) != cudaSuccess) return false;
  float* out = in + count;
  cudaMemcpy(in, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  const cudaError_t launched =
      softmax_tuned::dispatch(warptune::current_gpu(), {rows, columns}, [&]<softmax_config C>() {
        std::printf("%5d x %5d: %4d lanes, %2d groups, vectors of %d", rows, columns, C.lanes, C.groups, C.vector);
        return warptune::launch(softmax<C>, softmax_shape(C, rows, columns), nullptr, out, in, rows, columns);
      });
  bool right = launched == cudaSuccess &&
               cudaMemcpy(values.data(), out, count * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess;
  cudaFree(in);
  for (std::size_t i = 0; i < count; ++i) right = right && std::abs(values[i] - expected[i]) <= 1e-4F * expected[i];
  std::printf(": %s\n", right ? "correct" : "WRONG");
  return right;
}

}  // namespace

int main() {
  bool right = is_right(3, 5000);
  right = is_right(37, 301) && right;  // valid() allows no vector here
  right = is_right(210, 44) && right;
  return right ? 0 : 1;
}
