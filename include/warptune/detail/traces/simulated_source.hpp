// An upstream that hands out addresses with no memory behind them, and whose streams lag behind the host.
#pragma once

#include <deque>
#include <map>

#include <warptune/detail/traces/driver_costs.hpp>
#include <warptune/memory/pool.hpp>

namespace warptune::detail {

class simulated_source : public memory::detail::source {
 public:
  using event_handle = memory::detail::event_handle;
  using extent = memory::detail::extent;
  static constexpr std::size_t page_bytes = std::size_t{2} << 20U;
  static constexpr std::size_t capacity_bytes = std::size_t{1} << 42U;

  /// Work that was queued before a free ends `lag` frees later.
  simulated_source(bool paged, std::uint64_t lag) : paged_(paged), lag_(lag) {}

  /// A handle is the address of its identity.
  static memory::stream_handle stream(memory::detail::stream_identity& who) {
    return reinterpret_cast<memory::stream_handle>(&who);
  }
  std::size_t held_bytes() const { return held_; }
  double driver_ms() const { return spent_ns_ / 1e6; }
  void destroy_graphs() { graphs_.clear(); }

  traits describe() const override {
    return {.device_accessible = true,
            .page_bytes = paged_ ? page_bytes : 0,
            .capacity_bytes = capacity_bytes,
            .has_pieces = paged_};
  }

  void* allocate(std::size_t bytes) override {
    if (paged_) return addresses(bytes);
    if (bytes > capacity_bytes - held_) return nullptr;
    held_ += bytes;
    spent_ns_ += driver_ns::malloc_and_free(bytes);
    return addresses(bytes);
  }
  void deallocate(void* /*start*/, std::size_t bytes) noexcept override { held_ -= paged_ ? 0 : bytes; }

  bool map(extent pages, std::size_t piece_bytes) override {
    if (pages.bytes() > capacity_bytes - held_) return false;
    held_ += pages.bytes();
    for (std::uintptr_t at = pages.start; at < pages.end; at += piece_bytes) {
      spent_ns_ += driver_ns::create(std::min(piece_bytes, pages.end - at));
      map_piece(at, std::min(piece_bytes, pages.end - at));
    }
    return true;
  }
  void unmap(extent pages) noexcept override {
    held_ -= pages.bytes();
    simulated_source::unmap_again(pages);
  }

  void* map_again(std::span<const extent> pieces) override {
    const std::uintptr_t start = next_;
    for (const extent each : pieces) map_piece(memory::detail::address_of(addresses(each.bytes())), each.bytes());
    return memory::detail::pointer_to(start);
  }
  void unmap_again(extent view) noexcept override {
    for (auto each = mapped_.lower_bound(view.start); each != mapped_.end() && each->first < view.end;
         each = mapped_.erase(each))
      spent_ns_ += driver_ns::unmap_and_release(each->second);
  }

  memory::detail::stream_identity identify(memory::stream_handle handle) override {
    return *reinterpret_cast<const memory::detail::stream_identity*>(handle);
  }
  void tie_to_graph(memory::stream_handle /*stream*/, const std::shared_ptr<void>& token) override {
    graphs_.push_back(token);
  }
  event_handle create_event() override { return reinterpret_cast<event_handle>(&ends_.emplace_back()); }
  void record(event_handle event, memory::stream_handle /*stream*/) override { end_of(event) = ++now_ + lag_; }
  bool finished(event_handle event) override { return end_of(event) <= now_; }
  void wait_for(event_handle event) override { now_ = std::max(now_, end_of(event)); }

 private:
  static std::uint64_t& end_of(event_handle event) { return *reinterpret_cast<std::uint64_t*>(event); }

  void* addresses(std::size_t bytes) {
    return memory::detail::pointer_to(std::exchange(next_, next_ + memory::detail::round_up(bytes, page_bytes)));
  }

  void map_piece(std::uintptr_t start, std::size_t bytes) {
    mapped_[start] = bytes;
    spent_ns_ += driver_ns::map(bytes) + driver_ns::set_access(bytes);
  }

  bool paged_;
  std::uint64_t lag_;
  std::uint64_t now_ = 0;
  std::uintptr_t next_ = std::uintptr_t{1} << 40U;
  std::size_t held_ = 0;
  double spent_ns_ = 0;
  std::map<std::uintptr_t, std::size_t> mapped_;
  std::deque<std::uint64_t> ends_;
  std::vector<std::shared_ptr<void>> graphs_;
};

}  // namespace warptune::detail
