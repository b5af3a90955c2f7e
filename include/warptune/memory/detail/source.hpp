// What a pool asks of the system below it: memory, and the order of work on streams.
#pragma once

#include <cstddef>
#include <cstdint>

struct CUstream_st;
struct CUevent_st;

namespace warptune::memory::detail {

using stream_handle = CUstream_st*;
using event_handle = CUevent_st*;

/// Memory comes either in separate chunks or, if `page_bytes` is not 0, as pages of one range of addresses. A lack of
/// memory is a null or false result; other trouble is an exception. The defaults suit memory that no stream uses.
class source {
 public:
  struct traits {
    bool host_accessible = false;
    bool device_accessible = false;
    std::size_t page_bytes = 0;      // a power of two
    std::size_t capacity_bytes = 0;  // how many bytes of pages there can be
  };

  source() = default;
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  virtual traits describe() const = 0;

  /// A chunk that is aligned to 256 bytes, or a range with no page mapped.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* start, std::size_t bytes) noexcept = 0;
  /// Maps all of the pages or none.
  virtual bool map(void* /*start*/, std::size_t /*bytes*/) { return false; }
  virtual void unmap(void* /*start*/, std::size_t /*bytes*/) noexcept {}

  static constexpr std::uint64_t no_stream = UINT64_MAX;

  /// A number that no other stream ever has, or `no_stream` if no work can be waiting. Called without the pool's lock.
  virtual std::uint64_t identify(stream_handle /*stream*/) { return no_stream; }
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
