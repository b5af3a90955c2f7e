// PyTorch's allocator of one device over the strict upstream, which is told of each block.
#pragma once

#include "../../src/torch/core/checkpoint.hpp"
#include "../../src/torch/core/snapshot.hpp"
#include "../memory/strict_source.hpp"
#include "../support/catch.hpp"

namespace torch_tests {

namespace pytorch = warptune::pytorch;
using pytorch::address_of;
using pytorch::pool_id;

inline constexpr std::size_t mib = std::size_t{1} << 20U;

struct tensor {
  void* start = nullptr;
  std::size_t requested_bytes = 0;
  std::size_t bytes = 0;
  std::size_t stream = 0;
  std::size_t also_on = strict_source::streams;
  strict_source::vector_clock work{};  // its own stream's, when it was allocated

  explicit operator bool() const { return start != nullptr; }
};

struct strict_device {
  explicit strict_device(const std::string& chosen, bool paged = true)
      : source(new strict_source(paged)),
        own(warptune::memory::settings::parse(chosen), warptune::memory::upstream(source)) {
    source->failing = false;
  }
  strict_device(const strict_device&) = delete;
  strict_device& operator=(const strict_device&) = delete;

  ~strict_device() {
    source->forget_live_blocks();
    source->captures = {};
  }

  tensor take(std::size_t bytes, std::size_t stream = 0) {
    const pytorch::active_block* block = own.allocate({.bytes = bytes, .stream = strict_source::stream(stream)});
    if (block == nullptr) return {};
    source->allocated(block->place.start, block->place.bytes, stream);
    return {.start = block->place.start,
            .requested_bytes = bytes,
            .bytes = block->place.bytes,
            .stream = stream,
            .work = source->queue_work(stream)};
  }

  void record_stream(tensor& used, std::size_t stream) {
    used.also_on = stream;
    own.blocks.note_use(*own.blocks.find(used.start), {source, strict_source::stream(stream)});
  }

  void give(const tensor& gone) {
    source->about_to_free(gone.start, gone.bytes, gone.stream, gone.also_on, gone.work);
    own.blocks.free(*own.blocks.find(gone.start), nullptr);
  }

  void route(pool_id id, std::size_t from_stream) {
    own.memory.pools.add_route(id, [=](pytorch::stream_handle stream) { return address_of(stream) >= from_stream; });
  }

  std::size_t reserved_bytes() const { return own.counters.reserved_bytes.all.current; }

  strict_source* source;
  pytorch::device_allocator own;
};

}  // namespace torch_tests
