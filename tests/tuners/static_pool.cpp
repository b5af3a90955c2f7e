// Pools and buffers that are destroyed before and after the CUDA runtime shuts down.
#include <warptune/memory/cuda.cuh>

void step(cudaStream_t stream) {
  static warptune::memory::device_pool pool("caching, buddy system, 4GB");
  warptune::memory::buffer<float> values(pool, 1000, stream);
  cudaMemsetAsync(values.data(), 0, values.size_bytes(), stream);
}

namespace {

std::optional<warptune::memory::device_pool> older_than_the_runtime;
warptune::memory::buffer<float> weights;

}  // namespace

int main() {
  weights = {older_than_the_runtime.emplace("64MB"), 1000, nullptr};
  step(nullptr);
}
