// The pool in CUDA graphs, its stitched blocks, and what the stand-in catches when either is broken.
#include <optional>
#include <warptune/memory/cuda.cuh>

#include "contract.hpp"
#include "cuda_streams.cuh"

namespace {

namespace memory = warptune::memory;
using pool_contract::mebibyte;

class captured_graph {
 public:
  template <class Work>
  captured_graph(cudaStream_t stream, Work work) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    work();
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&executable_, graph, 0) == cudaSuccess);
    cudaGraphDestroy(graph);
  }
  captured_graph(const captured_graph&) = delete;
  captured_graph& operator=(const captured_graph&) = delete;
  ~captured_graph() { cudaGraphExecDestroy(executable_); }

  void launch() const { REQUIRE(cudaGraphLaunch(executable_, stream_) == cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};

void put_behind(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event, earlier);
  REQUIRE(cudaStreamWaitEvent(later, event, 0) == cudaSuccess);
  cudaEventDestroy(event);
}

int last_byte(const void* block, std::size_t bytes) {
  unsigned char seen = 0;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaMemcpy(&seen, static_cast<const char*>(block) + bytes - 1, 1, cudaMemcpyDefault) == cudaSuccess);
  return seen;
}

/// CUDA tells of a graph's end on a thread of its own.
bool empties(memory::pool& pool) {
  for (int tries = 0; tries < 500 && (pool.trim(), pool.stats().reserved_bytes > 0); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return pool.stats().reserved_bytes == 0;
}

/// A graph fills a block that it has freed by the end of its capture. Another block is allocated after that.
bool survives_a_launch(memory::upstream from) {
  memory::pool pool("", std::move(from));
  const cudaStream_t stream = independent_stream();
  const captured_graph graph(stream, [&] {
    memory::buffer<char> scratch(pool, 2 * mebibyte, stream);
    cudaMemsetAsync(scratch.data(), 1, scratch.size(), stream);
  });
  memory::buffer<char> later(pool, 2 * mebibyte, stream);
  cudaMemsetAsync(later.data(), 2, later.size(), stream);
  graph.launch();
  return last_byte(later.data(), later.size()) == 2;
}

/// One branch of a graph fills a block, and once the other has begun reads and frees it. The other fills its own.
bool branches_keep_apart(memory::upstream from) {
  memory::pool pool("", std::move(from));
  const cudaStream_t stream = independent_stream();
  const cudaStream_t branch = independent_stream();
  memory::buffer<char> result(pool, 1, stream);
  const captured_graph graph(stream, [&] {
    {
      memory::buffer<char> first(pool, mebibyte, stream);
      cudaMemsetAsync(first.data(), 1, 1, stream);
      put_behind(branch, stream);
      dawdle<<<1, 1, 0, stream>>>();
      cudaMemcpyAsync(result.data(), first.data(), 1, cudaMemcpyDefault, stream);
    }
    {
      memory::buffer<char> second(pool, mebibyte, branch);
      cudaMemsetAsync(second.data(), 2, 1, branch);
    }
    put_behind(stream, branch);
  });
  graph.launch();
  graph.launch();
  return last_byte(result.data(), 1) == 1;
}

/// One stream has yet to read two blocks that lie apart when it frees them. Another gets them as one, and fills it.
bool moved_pages_keep_their_data(memory::upstream from) {
  memory::pool pool("6MB", std::move(from));
  const cudaStream_t reader = independent_stream();
  const cudaStream_t writer = independent_stream();
  memory::buffer<char> first(pool, 2 * mebibyte, reader);
  memory::buffer<char> result(pool, 2 * mebibyte, reader);
  memory::buffer<char> last(pool, 2 * mebibyte, reader);
  cudaMemsetAsync(last.data(), 1, 1, reader);
  cudaStreamSynchronize(reader);
  dawdle<<<1, 1, 0, reader>>>();
  cudaMemcpyAsync(result.data(), last.data(), 1, cudaMemcpyDefault, reader);
  first = {};
  last = {};
  memory::buffer<char> whole(pool, 4 * mebibyte, writer);
  REQUIRE(pool.stats().stitched_allocations == 1);
  cudaMemsetAsync(whole.data(), 2, whole.size(), writer);
  REQUIRE(last_byte(whole.data(), whole.size()) == 2);
  return last_byte(result.data(), 1) == 1;
}

struct forgets_graphs : memory::detail::range_source {
  void tie_to_graph(cudaStream_t /*stream*/, const std::shared_ptr<void>& /*token*/) override {}
};

struct confuses_branches : memory::detail::range_source {
  memory::detail::stream_identity identify(cudaStream_t stream) override {
    const memory::detail::stream_identity who = range_source::identify(stream);
    return {who.capture != 0 ? 0 : who.stream, who.capture};
  }
};

struct takes_all_for_done : memory::detail::range_source {
  bool finished(cudaEvent_t /*event*/) override { return true; }
};

}  // namespace

TEST_CASE("a graph's blocks are its own at every launch, and each branch has its own") {
  const auto make = GENERATE(as<memory::upstream (*)()>{}, memory::virtual_memory, memory::malloc_memory);
  CHECK(survives_a_launch(make()));
  CHECK(branches_keep_apart(make()));
}

TEST_CASE("the stand-in catches a pool that was broken to reuse a graph's block too early", "[model]") {
  CHECK_FALSE(survives_a_launch(std::make_unique<forgets_graphs>()));
  CHECK_FALSE(branches_keep_apart(std::make_unique<confuses_branches>()));
}

TEST_CASE("pages move to another stream's block only behind the work on them") {
  CHECK(moved_pages_keep_their_data(memory::virtual_memory()));
}

TEST_CASE("the stand-in catches a pool that was broken to move or unmap a page in use", "[model]") {
  CHECK_FALSE(moved_pages_keep_their_data(std::make_unique<takes_all_for_done>()));

  memory::pool pool("", std::make_unique<takes_all_for_done>());
  cudaMemsetAsync(memory::buffer<char>(pool, 1, nullptr).data(), 0, 1, nullptr);
  pool.trim();
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  stand_in_function<void()>("warptune_forget_fault")();
}

TEST_CASE("graphs share memory within the budget, and it returns when the last is destroyed") {
  memory::device_pool pool("16MB");
  const cudaStream_t stream = independent_stream();
  {
    memory::registered_stream fast(pool, stream);
    const memory::graph_memory shared(pool);
    memory::buffer<char> results(pool, 2, stream);
    const auto capture = [&](int index) {
      const memory::capture_scope scope(shared, stream);
      return std::make_unique<captured_graph>(stream, [&] {
        void* scratch = fast.allocate(12 * mebibyte);
        cudaMemsetAsync(scratch, 5 + index, 1, stream);
        cudaMemcpyAsync(results.data() + index, scratch, 1, cudaMemcpyDefault, stream);
        fast.deallocate(scratch);
      });
    };
    const std::array graphs = {capture(0), capture(1)};
    CHECK_THROWS_WITH(fast.allocate(12 * mebibyte), mentions("12.0 MiB are kept for graphs"));
    for (const auto& each : graphs) each->launch();
    CHECK(last_byte(results.data(), 1) == 5);
    CHECK(last_byte(results.data(), 2) == 6);
  }
  CHECK(empties(pool));
}

TEST_CASE("a graph that is destroyed keeps its memory until its launch has ended", "[model]") {
  memory::device_pool pool;
  const cudaStream_t stream = independent_stream();
  void* input = pool.allocate(64, stream);
  captured_graph(stream, [&] {
    cudaMemsetAsync(input, 0, 64, stream);
    pool.deallocate(input, stream);
  }).launch();
  pool.trim();
  CHECK(pool.stats().graph_bytes == 256);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  CHECK(empties(pool));
}

TEST_CASE("a capture may wait for other streams' memory, or find none, and is unharmed") {
  memory::device_pool pool("4MB");
  const cudaStream_t stream = independent_stream();
  const cudaStream_t other = independent_stream();
  void* busy = pool.allocate(4 * mebibyte, other);
  dawdle<<<1, 1, 0, other>>>();
  pool.deallocate(busy, other);
  const captured_graph graph(stream, [&] {
    const memory::buffer<char> scratch(pool, 4 * mebibyte, stream);
    CHECK(scratch.data() == busy);
    CHECK_THROWS_AS(pool.allocate(1, stream), memory::out_of_memory);
  });
  CHECK(pool.stats().host_waits == 1);
}

TEST_CASE("blocks can be freed after their capture has failed, and their memory returns") {
  memory::device_pool pool;
  const cudaStream_t stream = independent_stream();
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  void* block = pool.allocate(64, stream);
  REQUIRE(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
  cudaGetLastError();
  CHECK_THROWS_WITH(pool.allocate(64, stream), mentions("has failed"));
  pool.deallocate(block, stream);
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  CHECK(empties(pool));
}

TEST_CASE("a scope on the per-thread stream takes no other thread's capture") {
  memory::device_pool pool;
  const memory::graph_memory shared(pool);
  const auto scratch_of = [&](std::optional<captured_graph>& graph) {
    void* scratch = nullptr;
    graph.emplace(cudaStreamPerThread, [&] { scratch = memory::buffer<char>(pool, 64, cudaStreamPerThread).data(); });
    return scratch;
  };
  std::array<std::optional<captured_graph>, 3> graphs;
  void* first = (memory::capture_scope(shared, cudaStreamPerThread), scratch_of(graphs[0]));
  const memory::capture_scope scope(shared, cudaStreamPerThread);
  std::thread([&] { CHECK(scratch_of(graphs[1]) != first); }).join();
  CHECK(scratch_of(graphs[2]) == first);
}

TEST_CASE("the legacy stream is refused while a blocking stream is captured, and the capture is unharmed") {
  memory::device_pool pool;
  cudaStream_t blocking = nullptr;
  REQUIRE(cudaStreamCreate(&blocking) == cudaSuccess);
  const captured_graph graph(
      blocking, [&] { CHECK_THROWS_WITH(pool.allocate(64, cudaStreamLegacy), mentions("cudaStreamNonBlocking")); });
}
