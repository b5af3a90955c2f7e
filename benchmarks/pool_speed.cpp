// Times pools side by side over null_runtime.cpp, and prints nanoseconds for each operation: pool_speed TRACE...

#include <chrono>
#include <cub/util_allocator.cuh>
#include <random>
#include <thread>
#include <warptune/detail/traces/read.hpp>
#include <warptune/memory/cuda.cuh>

#ifdef WITH_RMM
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>

// librmm has a CUDA runtime of its own inside, which this keeps it from asking.
rmm::cuda_device_id rmm::get_current_cuda_device() { return cuda_device_id{0}; }
#endif

namespace {

using warptune::detail::trace_step;
namespace memory = warptune::memory;

/// The range, with the same calls about streams as on a GPU.
struct null_range : memory::detail::malloc_source {
  traits describe() const override {
    return {.page_bytes = std::size_t{2} << 20U, .capacity_bytes = std::size_t{1} << 38U};
  }
  bool map(void* /*start*/, std::size_t /*bytes*/) override { return true; }
};

template <memory::strategy Strategy, class Source = null_range>
struct ours {
  void* allocate(std::size_t bytes, cudaStream_t stream) { return pool.allocate(bytes, stream); }
  void free(void* block, std::size_t /*bytes*/, cudaStream_t stream) { pool.deallocate(block, stream); }

  memory::pool pool{{Strategy}, std::make_unique<Source>()};
};

/// CUB's defaults cache nothing over 2 MiB, which costs nothing here and much on a GPU. This one caches everything.
template <bool Everything>
struct cub_pool {
  void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* block = nullptr;
    pool.DeviceAllocate(&block, bytes, stream);
    return block;
  }
  void free(void* block, std::size_t /*bytes*/, cudaStream_t /*stream*/) { pool.DeviceFree(block); }

  cub::CachingDeviceAllocator pool = Everything ? cub::CachingDeviceAllocator(2, 9, 31) : cub::CachingDeviceAllocator();
};

#ifdef WITH_RMM
struct rmm_pool {
  void* allocate(std::size_t bytes, cudaStream_t stream) { return pool.allocate(bytes, rmm::cuda_stream_view(stream)); }
  void free(void* block, std::size_t bytes, cudaStream_t stream) {
    pool.deallocate(block, bytes, rmm::cuda_stream_view(stream));
  }

  rmm::mr::cuda_memory_resource upstream;
  rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> pool{&upstream, 0};
};
#endif

/// `setup` runs once, and `steps` again and again.
struct workload {
  std::string name;
  std::vector<trace_step> setup;
  std::vector<trace_step> steps;
  std::size_t blocks = 0;
  std::size_t threads = 1;
};

/// Keeps `live` blocks of up to 64 KiB, and replaces random ones among `churning` that lie evenly among them.
workload churn(std::uint32_t live, std::uint32_t churning) {
  workload made{fmt::format("{} live, {} churning", live, churning), {}, {}, live};
  std::mt19937 random(1);
  const auto size = [&] { return 1 + random() % (std::size_t{256} << (random() % 9)); };
  for (std::uint32_t block = 0; block < live; ++block) made.setup.push_back({size(), block});
  std::vector<trace_step> now = made.setup;
  std::vector<trace_step> back;
  for (int i = 0; i < 10'000; ++i) {
    trace_step& each = now[random() % churning * (live / churning)];
    const trace_step next{size(), each.block};
    made.steps.insert(made.steps.end(), {{each.bytes, each.block, 0, true}, next});
    back.insert(back.end(), {std::exchange(each, next), {next.bytes, next.block, 0, true}});
  }
  made.steps.insert(made.steps.end(), back.rbegin(), back.rend());
  return made;
}

/// Warms a pool, and gives a function that times one more pass.
template <class Pool>
std::function<double()> timer(const workload& work) {
  const auto pool = std::make_shared<Pool>();
  const auto blocks = std::make_shared<std::vector<std::vector<void*>>>(work.threads, std::vector<void*>(work.blocks));
  const auto play = [=](const std::vector<trace_step>& steps, std::size_t thread) {
    Pool& tested = *pool;
    void** const own = (*blocks)[thread].data();
    for (const trace_step& step : steps) {
      const auto stream = std::bit_cast<cudaStream_t>(4096 + 1024 * thread + step.stream);
      void*& block = own[step.block];
      if (step.frees) {
        tested.free(block, step.bytes, stream);
      } else {
        block = tested.allocate(step.bytes, stream);
      }
    }
  };
  auto pass = [=, &work] {
    const std::size_t repeats = work.setup.empty() ? 1 + 100'000 / work.steps.size() : 1;
    const auto all = [&](std::size_t thread) {
      for (std::size_t i = 0; i < repeats; ++i) play(work.steps, thread);
    };
    const auto start = std::chrono::steady_clock::now();
    std::optional<std::jthread> other;
    if (work.threads == 2) other.emplace(all, 1);
    all(0);
    other.reset();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    return time.count() / static_cast<double>(repeats * work.steps.size() * work.threads);
  };
  play(work.setup, 0);
  pass();
  return pass;
}

void compare(const workload& work) {
  using enum memory::strategy;
  const std::vector<std::pair<std::string, std::function<double()>>> pools = {
      {"best-fit", timer<ours<best_fit>>(work)},
      {"on chunks", timer<ours<best_fit, memory::detail::malloc_source>>(work)},
      {"buddy", timer<ours<buddy>>(work)},
      {"caching", timer<ours<caching>>(work)},
      {"CUB", timer<cub_pool<false>>(work)},
      {"CUB, all cached", timer<cub_pool<true>>(work)},
#ifdef WITH_RMM
      {"RMM", timer<rmm_pool>(work)},
#endif
  };
  constexpr std::size_t rounds = 9;
  std::vector<std::vector<double>> times(pools.size());
  for (std::size_t turn = 0; turn < rounds * pools.size(); ++turn)
    times[turn % pools.size()].push_back(pools[turn % pools.size()].second());
  for (std::size_t i = 0; i < pools.size(); ++i) {
    std::ranges::sort(times[i]);
    fmt::print("{}\t{}\t{}\t{:.1f}\n", work.name, work.threads, pools[i].first, times[i][rounds / 2]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::jthread([] {
  }).join();  // the C library's locks are cheaper in a process that never had a thread, and CUDA has some
  for (const std::size_t threads : {1U, 2U}) {
    for (int i = 1; i < argc; ++i) {
      auto trace = warptune::detail::read_trace(argv[i]);
      compare({argv[i], {}, std::move(trace.steps), trace.blocks, threads});
    }
  }
  for (const std::uint32_t live : {1000U, 10'000U, 100'000U, 1'000'000U}) {
    compare(churn(live, 1000));
    if (live > 1000) compare(churn(live, live));
  }
}
