// What happens to a device's memory, as PyTorch's history of allocations records it.
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <warptune/memory/pool.hpp>

namespace warptune::pytorch {

using memory::stream_handle;
using memory::detail::address_of;
using memory::detail::extent;
using memory::detail::pointer_to;

/// PyTorch's `MempoolId_t`. The default names no private pool.
using pool_id = std::pair<unsigned long long, unsigned long long>;

/// PyTorch's record of the calls that led to an event. It is null unless the history asks for it.
using call_stack = std::shared_ptr<void>;

struct trace_event {
  enum class action : std::uint8_t {
    allocated,
    free_requested,
    free_completed,
    segment_allocated,  // from a custom allocator
    segment_freed,
    mapped,  // the pool's memory appears at these addresses
    unmapped,
  };

  action what = action::allocated;
  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  stream_handle stream = nullptr;
  pool_id pool = {};
  call_stack stack = nullptr;
};

/// It is called under the device's lock.
using trace_sink = std::function<void(const trace_event&)>;

}  // namespace warptune::pytorch
