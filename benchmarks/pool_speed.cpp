// Times pools side by side over null_runtime.cpp, and prints nanoseconds for each operation:
// pool_speed [--recorded-costs] TRACE...

#include <chrono>
#include <cub/util_allocator.cuh>
#include <map>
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

extern "C" void spend_recorded_costs();

namespace {

using warptune::detail::trace_step;
namespace memory = warptune::memory;

/// The range, with the same calls about streams as on a GPU.
struct null_range : memory::detail::malloc_source {
  traits describe() const override {
    return {.page_bytes = std::size_t{2} << 20U, .capacity_bytes = std::size_t{1} << 38U, .has_pieces = true};
  }
  bool map(memory::detail::extent /*pages*/, std::size_t /*piece_bytes*/) override { return true; }
  void* map_again(std::span<const memory::detail::extent> /*pieces*/) override {
    return allocate(std::size_t{1} << 38U);
  }
};

template <memory::strategy Strategy, class Source = null_range>
struct ours {
  void* allocate(std::size_t bytes, cudaStream_t stream) { return pool.allocate(bytes, stream); }
  void free(void* block, std::size_t /*bytes*/, cudaStream_t stream) { pool.deallocate(block, stream); }

  memory::pool pool{{Strategy}, std::make_unique<Source>()};
};

cudaStream_t stream_of(std::size_t thread, std::uint32_t number) {
  return std::bit_cast<cudaStream_t>(4096 + 1024 * thread + number);
}

/// For traces with one stream.
struct ours_registered {
  void* allocate(std::size_t bytes, cudaStream_t stream) { return on(stream).allocate(bytes); }
  void free(void* block, std::size_t /*bytes*/, cudaStream_t stream) { on(stream).deallocate(block); }
  memory::registered_stream& on(cudaStream_t stream) { return stream == first.get() ? first : second; }

  memory::pool pool{memory::settings{}, std::make_unique<null_range>()};
  memory::registered_stream first{pool, stream_of(0, 0)};
  memory::registered_stream second{pool, stream_of(1, 0)};
};

/// It only spends its recorded time.
struct malloc_async {
  static void* allocate(std::size_t bytes, cudaStream_t stream) {
    void* block = nullptr;
    cudaMallocAsync(&block, bytes, stream);
    return block;
  }
  static void free(void* block, std::size_t /*bytes*/, cudaStream_t stream) { cudaFreeAsync(block, stream); }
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
      cudaStream_t stream = stream_of(thread, step.stream);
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

/// Ends a trace with the frees that it lacks, so that it can be repeated.
workload closed_trace(const char* path, std::size_t threads) {
  auto trace = warptune::detail::read_trace(path);
  std::map<std::uint32_t, trace_step> live;
  for (const trace_step& step : trace.steps) {
    if (live.erase(step.block) == 0) live[step.block] = step;
  }
  for (const auto& [block, step] : live) trace.steps.emplace_back(step).frees = true;
  return {path, {}, std::move(trace.steps), trace.blocks, threads};
}

void compare(const workload& work, bool recorded_costs) {
  using enum memory::strategy;
  std::vector<std::pair<std::string, std::function<double()>>> pools = {
      {"best-fit", timer<ours<best_fit>>(work)},
      {"registered", timer<ours_registered>(work)},
      {"on chunks", timer<ours<best_fit, memory::detail::malloc_source>>(work)},
      {"buddy", timer<ours<buddy>>(work)},
      {"caching", timer<ours<caching>>(work)},
      {"CUB", timer<cub_pool<false>>(work)},
      {"CUB, all cached", timer<cub_pool<true>>(work)},
#ifdef WITH_RMM
      {"RMM", timer<rmm_pool>(work)},
#endif
  };
  if (recorded_costs) pools.emplace_back("cudaMallocAsync", timer<malloc_async>(work));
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
  const bool recorded_costs = argc > 1 && std::string_view(argv[1]) == "--recorded-costs";
  if (recorded_costs) spend_recorded_costs();
  for (std::size_t threads = 1; threads <= (recorded_costs ? 1 : 2); ++threads) {
    for (int i = recorded_costs ? 2 : 1; i < argc; ++i) compare(closed_trace(argv[i], threads), recorded_costs);
  }
  for (std::uint32_t live = 1000; live <= (recorded_costs ? 1000 : 1'000'000); live *= 10) {
    compare(churn(live, 1000), recorded_costs);
    if (live > 1000) compare(churn(live, live), recorded_costs);
  }
}
