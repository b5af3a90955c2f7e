// The pools that PyTorch keeps apart from ordinary tensors, and the rules that send allocations to them.
#pragma once

#include <stdexcept>
#include <string>

#include "segment_heap.hpp"

namespace warptune::pytorch {

/// The allocator that a `MemPool` was given, such as NCCL's. `allocate` gives null if there is no memory.
struct custom_allocator {
  std::function<void*(std::size_t)> allocate;
  std::function<void(void*)> deallocate;
};

/// The memory of graphs, or of a `MemPool`. It keeps all its segments for as long as it has a user, since a graph's
/// launch touches blocks that were freed long ago.
struct private_pool {
  using heap_key = std::pair<stream_handle, size_class>;

  pool_id id;
  int users = 0;
  bool serves_others_when_short = false;  // MemPool's `use_on_oom`
  bool splits_segments = true;            // MemPool's `no_split`
  custom_allocator custom = {};           // if it is empty, the shared pool lends the segments
  classed_counter reserved_bytes = {};
  std::map<heap_key, segment_heap> heaps = {};

  bool has_custom_memory() const { return custom.allocate != nullptr; }

  /// The size of a new segment for a block. These are PyTorch's own, and blocks of other sizes can reuse them.
  std::size_t segment_bytes(std::size_t block_bytes) const {
    constexpr std::size_t page = std::size_t{2} << 20U;
    if (class_of(block_bytes) == size_class::small) return page;
    if (block_bytes < 5 * page) return 10 * page;
    return memory::detail::round_up(block_bytes, page);
  }
};

class private_pools {
 public:
  using stream_filter = std::function<bool(stream_handle)>;

  auto begin() { return all_.begin(); }
  auto end() { return all_.end(); }

  private_pool* find(pool_id id) {
    const auto found = all_.find(id);
    return found != all_.end() ? &found->second : nullptr;
  }

  private_pool& at(pool_id id) {
    if (private_pool* found = find(id)) return *found;
    throw std::invalid_argument(name_of(id) + " does not exist on this device");
  }

  /// The pool of that id, which is made if need be.
  private_pool& operator[](pool_id id) { return all_.try_emplace(id, private_pool{.id = id}).first->second; }

  void remove_user(pool_id id) {
    private_pool& pool = at(id);
    if (pool.users == 0) throw std::logic_error(name_of(id) + " was released more often than it was used");
    --pool.users;
  }

  /// Forgets the heaps that have no segment, and the pools that have neither a heap nor a user.
  void erase_empty() {
    for (auto& [id, pool] : all_)
      std::erase_if(pool.heaps, [](const auto& each) { return each.second.segments().empty(); });
    std::erase_if(all_, [](const auto& each) { return each.second.users == 0 && each.second.heaps.empty(); });
  }

  /// Sends the allocations on streams that `filter` accepts to a pool, which gains a user.
  void add_route(pool_id id, stream_filter filter) {
    if (route_to(id) != routes_.end()) throw std::logic_error(name_of(id) + " already takes allocations");
    ++(*this)[id].users;
    routes_.insert(routes_.begin(), {.pool = id, .filter = std::move(filter)});
  }

  void remove_route(pool_id id) {
    const auto found = route_to(id);
    if (found == routes_.end()) throw std::logic_error(name_of(id) + " takes no allocations");
    routes_.erase(found);
  }

  /// The pool of the newest route that accepts the stream, or null.
  private_pool* routed_from(stream_handle stream) {
    for (const route& each : routes_) {
      if (each.filter(stream)) return &at(each.pool);
    }
    return nullptr;
  }

 private:
  struct route {
    pool_id pool;
    stream_filter filter;
  };

  static std::string name_of(pool_id id) {
    return "the private pool (" + std::to_string(id.first) + ", " + std::to_string(id.second) + ")";
  }

  std::vector<route>::iterator route_to(pool_id id) { return std::ranges::find(routes_, id, &route::pool); }

  std::map<pool_id, private_pool> all_;
  std::vector<route> routes_;  // the newest first
};

}  // namespace warptune::pytorch
