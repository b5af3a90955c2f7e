// An upstream that hands out addresses with no memory behind them, and whose streams lag behind the host.
#pragma once

#include <deque>

#include <warptune/memory/pool.hpp>

namespace warptune::detail {

class simulated_source : public memory::detail::source {
 public:
  using event_handle = memory::detail::event_handle;
  static constexpr std::size_t page_bytes = std::size_t{2} << 20U;
  static constexpr std::size_t capacity_bytes = std::size_t{1} << 42U;

  /// Work that was queued before a free ends `lag` frees later.
  simulated_source(bool paged, std::uint64_t lag) : paged_(paged), lag_(lag) {}

  static memory::stream_handle stream(std::uint64_t number) {
    return static_cast<memory::stream_handle>(memory::detail::pointer_to(number));
  }
  std::size_t held_bytes() const { return held_; }

  traits describe() const override {
    return {.device_accessible = true, .page_bytes = paged_ ? page_bytes : 0, .capacity_bytes = capacity_bytes};
  }

  void* allocate(std::size_t bytes) override {
    if (!paged_ && !simulated_source::map(nullptr, bytes)) return nullptr;
    return memory::detail::pointer_to(std::exchange(next_, next_ + memory::detail::round_up(bytes, page_bytes)));
  }
  void deallocate(void* /*start*/, std::size_t bytes) noexcept override { held_ -= paged_ ? 0 : bytes; }
  bool map(void* /*start*/, std::size_t bytes) override {
    if (bytes > capacity_bytes - held_) return false;
    held_ += bytes;
    return true;
  }
  void unmap(void* /*start*/, std::size_t bytes) noexcept override { held_ -= bytes; }

  std::uint64_t identify(memory::stream_handle handle) override { return memory::detail::address_of(handle); }
  event_handle create_event() override { return reinterpret_cast<event_handle>(&ends_.emplace_back()); }
  void record(event_handle event, memory::stream_handle /*stream*/) override { end_of(event) = ++now_ + lag_; }
  bool finished(event_handle event) override { return end_of(event) <= now_; }
  void wait_for(event_handle event) override { now_ = std::max(now_, end_of(event)); }

 private:
  static std::uint64_t& end_of(event_handle event) { return *reinterpret_cast<std::uint64_t*>(event); }

  bool paged_;
  std::uint64_t lag_;
  std::uint64_t now_ = 0;
  std::uintptr_t next_ = std::uintptr_t{1} << 40U;
  std::size_t held_ = 0;
  std::deque<std::uint64_t> ends_;
};

}  // namespace warptune::detail
