// The memory of one device's graphs, on PyTorch's terms.
#pragma once

#include <unordered_map>

#include <warptune/memory/cuda.cuh>

namespace warptune::torch {

/// PyTorch's `MempoolId_t`: graphs that are captured with the same one share memory.
using graph_pool_id = std::pair<unsigned long long, unsigned long long>;
using stream_filter = std::function<bool(cudaStream_t)>;

/// PyTorch's own allocator takes a graph's memory back only after it has waited for the whole device. So programs use a
/// graph's tensors on any stream without `record_stream`, and this class has to wait too.
class graph_pools {
 public:
  explicit graph_pools(memory::pool& from) : pool_(from) {}

  /// An empty filter takes any stream.
  void begin_capture(graph_pool_id id, const stream_filter& filter) {
    const std::scoped_lock lock(mutex_);
    graph_pool& shared = all_.try_emplace(id, pool_).first->second;
    const auto belongs = [filter](cudaStream_t stream) { return !filter || filter(stream); };
    shared.scope = std::make_unique<memory::capture_scope>(shared.memory, belongs);
    shared.filter = belongs;
    ++shared.graphs;
    ++captures_;
  }

  void end_capture(graph_pool_id id) {
    const std::scoped_lock lock(mutex_);
    const auto found = all_.find(id);
    if (found == all_.end() || !found->second.scope) return;
    found->second.scope.reset();
    found->second.filter = nullptr;
    --captures_;
  }

  void release_graph(graph_pool_id id) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = all_.find(id); found != all_.end()) --found->second.graphs;
  }

  void note_allocation(void* block, cudaStream_t stream) {
    if (captures_ == 0) return;
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, each] : all_) {
      if (each.scope && each.filter(stream)) born_[block] = each.exists;
    }
    has_blocks_ = !born_.empty();
  }

  /// True if the block has outlived its graphs' memory. It is then freed by the next `reclaim`.
  bool retires(void* block) {
    if (!has_blocks_) return false;
    const std::scoped_lock lock(mutex_);
    const auto found = born_.extract(block);
    has_blocks_ = !born_.empty();
    if (!found || !found.mapped().expired()) return false;
    retired_.push_back(block);
    return true;
  }

  /// Waits for the current device and gives the pool what deleted graphs had. False if there is nothing, or if a
  /// capture forbids the wait.
  bool reclaim() {
    const std::scoped_lock lock(mutex_);
    const auto is_over = [](const auto& each) { return each.second.graphs <= 0; };
    if (captures_ > 0 || (retired_.empty() && std::ranges::none_of(all_, is_over))) return false;
    const memory::detail::relaxed_capture relaxed;
    memory::detail::require(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    std::erase_if(all_, is_over);
    for (; !retired_.empty(); retired_.pop_back()) pool_.deallocate_sync(retired_.back());
    return true;
  }

 private:
  struct graph_pool {
    explicit graph_pool(memory::pool& from) : memory(from) {}

    memory::graph_memory memory;
    memory::detail::graph_keeper keeper{memory};
    std::shared_ptr<void> exists = std::make_shared<char>();
    stream_filter filter;
    std::unique_ptr<memory::capture_scope> scope;
    int graphs = 0;
  };

  memory::pool& pool_;
  std::mutex mutex_;
  std::map<graph_pool_id, graph_pool> all_;
  std::unordered_map<void*, std::weak_ptr<void>> born_;  // the live blocks from captures
  std::vector<void*> retired_;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> has_blocks_ = false;
};

}  // namespace warptune::torch
