// A pool over the strict upstream, which is told of each block.
#pragma once

#include <optional>
#include <warptune/memory/graph_memory.hpp>
#include <warptune/memory/registered_stream.hpp>

#include "contract.hpp"
#include "strict_source.hpp"

namespace pool_contract {

struct strict_pool {
  strict_pool(const std::string& chosen, bool paged, bool has_pieces = true)
      : source(new strict_source(paged)), pool(chosen, (source->has_pieces = has_pieces, memory::upstream(source))) {}
  strict_pool(const strict_pool&) = delete;
  strict_pool& operator=(const strict_pool&) = delete;

  ~strict_pool() {
    source->forget_live_blocks();
    source->on_waiting = [] {};
  }

  struct held {
    void* block = nullptr;
    std::size_t bytes = 0;
    std::uint64_t group = 0;                       // of the graph that allocated it
    std::size_t also_on = strict_source::streams;  // a stream that `record_stream` has named
    strict_source::vector_clock recorded{};        // the work that it had then
  };

  /// From now on the stream's blocks come and go through a handle.
  void register_stream(std::size_t stream) { registered[stream].emplace(pool, strict_source::stream(stream)); }

  held take(std::size_t bytes, std::size_t stream, std::size_t alignment = 256) {
    void* block = registered[stream] ? registered[stream]->allocate(bytes, alignment)
                                     : pool.allocate(bytes, strict_source::stream(stream), alignment);
    if (address_of(block) % alignment != 0) FAIL("a block is not aligned");
    bytes = memory::detail::round_up(bytes, std::clamp<std::size_t>(alignment, 256, 4096));
    source->allocated(block, bytes, stream);
    return {block, bytes, group_on(stream)};
  }

  void use_on(held& used, std::size_t stream) {
    used.also_on = stream;
    used.recorded = source->queue_work(stream);
    pool.record_stream(used.block, strict_source::stream(stream));
  }

  void give(held gone, std::size_t stream) {
    // A free on the host covers only the work from before `record_stream`.
    source->about_to_free(gone.block, gone.bytes, stream, stream == strict_source::streams ? stream : gone.also_on,
                          gone.recorded);
    registered[stream] ? registered[stream]->deallocate(gone.block)
                       : pool.deallocate(gone.block, strict_source::stream(stream));
    source->keep_for_graph(gone.block, gone.bytes, stream, gone.group == group_on(stream));
  }

  std::uint64_t group_on(std::size_t stream) const {
    return stream < strict_source::streams && source->captures[stream] != nullptr ? source->captures[stream]->group : 0;
  }

  strict_source* source;
  memory::pool pool;
  std::array<std::optional<memory::registered_stream>, strict_source::streams + 1> registered;
};

/// One whose upstream never fails.
struct sound_pool : strict_pool {
  explicit sound_pool(const std::string& chosen, bool paged = true) : strict_pool(chosen, paged) {
    source->failing = false;
  }
};

}  // namespace pool_contract
