// Freed blocks that wait for other streams than their own.
#pragma once

#include <deque>
#include <map>

#include "trace_event.hpp"

namespace warptune::pytorch {

/// A stream that has used a block. It may belong to another device, and only that device's events work on it.
struct stream_use {
  memory::detail::source* device = nullptr;
  stream_handle stream = nullptr;

  auto operator<=>(const stream_use&) const = default;
};

/// Each stream has a queue of blocks, and each block there has an event. A stream that is being captured cannot take an
/// event, so its blocks get theirs once the capture has ended.
class pending_frees {
 public:
  enum class patience : bool { poll, wait };

  bool empty() const { return queues_.empty(); }

  void add(stream_use use, void* block) {
    queue& waiting = queues_[use];
    waiting.push_back({.block = block, .event = nullptr});
    unless_stream_fails(waiting, [&] { record_missing_events(use, waiting); });
    if (waiting.empty()) queues_.erase(use);
  }

  /// Takes the blocks whose streams are done with them. A block comes once for each time that it was added.
  std::vector<void*> take_finished(patience how) {
    std::vector<void*> finished;
    for (auto& each : queues_)
      unless_stream_fails(each.second, [&] { take_from(each.first, each.second, how, finished); });
    std::erase_if(queues_, [](const auto& each) { return each.second.empty(); });
    return finished;
  }

 private:
  using event_handle = memory::detail::event_handle;

  struct event_deleter {
    memory::detail::source* device;
    void operator()(event_handle event) const { device->destroy_event(event); }
  };
  using owned_event = std::unique_ptr<CUevent_st, event_deleter>;

  struct entry {
    void* block;
    owned_event event;
  };
  using queue = std::deque<entry>;  // those with no event come last

  /// Nothing tells when the work of a stream that has failed ends. So its blocks are never reused, and others go on.
  template <class Work>
  static void unless_stream_fails(queue& waiting, Work work) {
    try {
      work();
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "warptune: blocks that were given to record_stream cannot be reused: %s\n", failure.what());
      waiting.clear();
    }
  }

  static void take_from(stream_use use, queue& waiting, patience how, std::vector<void*>& finished) {
    record_missing_events(use, waiting);
    while (!waiting.empty() && waiting.front().event != nullptr) {
      event_handle event = waiting.front().event.get();
      if (how == patience::wait) use.device->wait_for(event);
      if (!use.device->finished(event)) return;
      finished.push_back(waiting.front().block);
      waiting.pop_front();
    }
  }

  static void record_missing_events(stream_use use, queue& waiting) {
    assert(!waiting.empty());
    if (waiting.back().event != nullptr || use.device->is_captured(use.stream)) return;
    for (auto each = waiting.rbegin(); each != waiting.rend() && each->event == nullptr; ++each) {
      owned_event event(use.device->create_event(), {use.device});
      use.device->record(event.get(), use.stream);
      each->event = std::move(event);
    }
  }

  std::map<stream_use, queue> queues_;
};

}  // namespace warptune::pytorch
