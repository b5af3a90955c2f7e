// What a pool asks of the system below it: memory, and the order of work on streams.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

struct CUstream_st;
struct CUevent_st;

namespace warptune::memory::detail {

using stream_handle = CUstream_st*;
using event_handle = CUevent_st*;

struct extent {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  std::size_t bytes() const { return end - start; }
  auto operator<=>(const extent&) const = default;
};

struct stream_identity {
  static constexpr std::uint64_t no_stream = UINT64_MAX;
  static constexpr std::uint64_t failed_capture = UINT64_MAX;

  std::uint64_t stream = no_stream;  // no other stream ever has it; in a capture, no other stream of that capture
  std::uint64_t capture = 0;         // not 0 while the stream's work goes into a graph

  bool operator==(const stream_identity&) const = default;
};

/// Memory comes either in separate chunks or, if `page_bytes` is not 0, as pages of one range of addresses. A lack of
/// memory is a null or false result; other trouble is an exception. The defaults suit memory that no stream uses.
///
/// The calls that may wait for the device come without the pool's lock, and so at the same time as others: `identify`,
/// `wait_for`, and all that give memory back.
class source {
 public:
  struct traits {
    bool host_accessible = false;
    bool device_accessible = false;
    std::size_t page_bytes = 0;       // a power of two
    std::size_t capacity_bytes = 0;   // how many bytes of pages there can be
    bool has_pieces = false;          // pages come in pieces, which go back only whole, and which `map_again` takes
    bool may_wait_for_events = true;  // if not, a stream keeps its freed blocks until `finished` says that it is done
  };

  source() = default;
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  virtual traits describe() const = 0;

  /// A chunk that is aligned to 256 bytes, or a range with no page mapped.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* start, std::size_t bytes) noexcept = 0;
  /// Maps all of the pages or none. Each piece but the last has `piece_bytes`.
  virtual bool map(extent /*pages*/, std::size_t /*piece_bytes*/) { return false; }
  virtual void unmap(extent /*pages*/) noexcept {}
  /// Shows pieces of the range at a second address too, one after the other.
  virtual void* map_again(std::span<const extent> /*pieces*/) { return nullptr; }
  virtual void unmap_again(extent /*alias*/) noexcept {}
  /// Lets another device reach all memory, present and future.
  virtual void allow_peer(int /*device*/) { throw std::invalid_argument("no device can reach this pool's memory"); }

  virtual stream_identity identify(stream_handle /*stream*/) { return {}; }
  /// Whether the handle means the same stream in every thread.
  virtual bool is_shared_by_threads(stream_handle /*stream*/) const { return true; }
  /// Whether an event that is recorded now would be part of a capture, or spoil one.
  virtual bool is_captured(stream_handle /*stream*/) { return false; }
  /// Keeps `token` until the graph that the stream is captured into, its copies and their launches are all gone.
  virtual void tie_to_graph(stream_handle /*stream*/, const std::shared_ptr<void>& /*token*/) {}

  virtual event_handle create_event() { return nullptr; }
  virtual void destroy_event(event_handle /*event*/) noexcept {}
  virtual void record(event_handle /*event*/, stream_handle /*stream*/) {}
  virtual bool finished(event_handle /*event*/) { return true; }
  virtual void make_wait(stream_handle /*stream*/, event_handle /*event*/) {}
  virtual void wait_for(event_handle /*event*/) {}
  virtual void wait_for_device() noexcept {}
};

/// The pool only counts with addresses, and never follows them.
inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace warptune::memory::detail
