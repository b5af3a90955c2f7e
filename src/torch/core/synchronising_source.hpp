// The upstream of PyTorch's shared pool, in which only a wait for the whole device ends a stream's work.
//
// PyTorch's own allocator reuses a block only on the stream that it was allocated on, until it has waited for the
// device. Programs count on that: they read a tensor on another stream without `record_stream`, free it, and join the
// streams afterwards. An event at the free would not cover that reader. So the pool gets events that pass only at such
// a wait. They cost no CUDA call, and never touch a stream, which may be captured or destroyed.
#pragma once

#include <deque>

#include "trace_event.hpp"

namespace warptune::pytorch {

class synchronising_source final : public memory::detail::source {
 public:
  using event_handle = memory::detail::event_handle;

  /// Memory that was taken from the device, or given back.
  struct change {
    extent memory;
    bool is_taken = false;
  };

  explicit synchronising_source(memory::detail::source& device) : device_(device), traits_(device.describe()) {
    traits_.may_wait_for_events = false;
  }

  bool has_changes() const { return !changes_.empty(); }
  std::vector<change> take_changes() { return std::exchange(changes_, {}); }

  /// The pool can unmap a stitched block's second address only after a wait.
  std::size_t pieces_aliased_since_wait() const { return aliased_pieces_; }

  traits describe() const override { return traits_; }

  void* allocate(std::size_t bytes) override {
    void* start = device_.allocate(bytes);
    if (start != nullptr && gives_chunks()) changes_.push_back({{address_of(start), address_of(start) + bytes}, true});
    return start;
  }

  void deallocate(void* start, std::size_t bytes) noexcept override {
    device_.deallocate(start, bytes);
    if (gives_chunks()) changes_.push_back({{address_of(start), address_of(start) + bytes}, false});
  }

  bool map(extent pages, std::size_t piece_bytes) override {
    if (!device_.map(pages, piece_bytes)) return false;
    changes_.push_back({pages, true});
    return true;
  }

  void unmap(extent pages) noexcept override {
    device_.unmap(pages);
    changes_.push_back({pages, false});
  }

  void* map_again(std::span<const extent> pieces) override {
    aliased_pieces_ += pieces.size();
    return device_.map_again(pieces);
  }

  void unmap_again(extent alias) noexcept override { device_.unmap_again(alias); }
  void allow_peer(int device) override { device_.allow_peer(device); }

  /// As in PyTorch's own allocator, a stream is its handle.
  memory::detail::stream_identity identify(stream_handle stream) override { return {.stream = address_of(stream)}; }

  event_handle create_event() override { return reinterpret_cast<event_handle>(&events_.emplace_back()); }
  void record(event_handle event, stream_handle /*stream*/) override { waits_before(event) = waits_; }
  bool finished(event_handle event) override { return waits_before(event) < waits_; }

  // The pool asks for these only among over a thousand busy streams.
  void make_wait(stream_handle /*stream*/, event_handle /*event*/) override { wait_for_device(); }
  void wait_for(event_handle /*event*/) override { wait_for_device(); }

  void wait_for_device() noexcept override {
    device_.wait_for_device();
    ++waits_;
    aliased_pieces_ = 0;
  }

 private:
  static std::uint64_t& waits_before(event_handle event) { return *reinterpret_cast<std::uint64_t*>(event); }

  bool gives_chunks() const { return traits_.page_bytes == 0; }

  memory::detail::source& device_;
  traits traits_;
  std::vector<change> changes_;
  std::deque<std::uint64_t> events_;  // for each, how many waits there had been when it was recorded
  std::uint64_t waits_ = 0;
  std::size_t aliased_pieces_ = 0;
};

}  // namespace warptune::pytorch
