// The manual's examples of a registered stream and of graphs that share memory.
#include <warptune/memory/cuda.cuh>

namespace {

namespace memory = warptune::memory;

void clear_scratch(memory::registered_stream& fast, std::size_t bytes) {
  void* scratch = fast.allocate(bytes);
  cudaMemsetAsync(scratch, 0, bytes, fast.get());
  fast.deallocate(scratch);
}

cudaGraph_t capture(const memory::graph_memory& shared, memory::registered_stream& fast, std::size_t bytes) {
  const memory::capture_scope scope(shared, fast.get());
  cudaStreamBeginCapture(fast.get(), cudaStreamCaptureModeGlobal);
  clear_scratch(fast, bytes);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(fast.get(), &graph);
  return graph;
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) return 2;
  memory::device_pool pool;
  memory::registered_stream fast(pool, stream);
  const memory::graph_memory shared(pool);
  const std::array graphs = {capture(shared, fast, 8 << 20), capture(shared, fast, 4 << 20)};
  const bool shares = pool.stats().reserved_bytes == 8 << 20 && pool.stats().graph_bytes == 8 << 20;
  for (cudaGraph_t each : graphs) {
    if (cudaGraphDestroy(each) != cudaSuccess) return 3;
  }
  return shares ? 0 : 1;
}
