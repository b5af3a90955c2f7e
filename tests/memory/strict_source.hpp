// An upstream with no memory behind it that fails at random, and checks all that a pool does with addresses and
// streams.
#pragma once

#include <deque>
#include <map>
#include <random>
#include <warptune/memory/pool.hpp>

/// Each stream has a vector clock: the newest of every stream's frees that its later work is known to follow.
class strict_source : public warptune::memory::detail::source {
 public:
  using event_handle = warptune::memory::detail::event_handle;
  using stream_handle = warptune::memory::stream_handle;
  static constexpr std::size_t streams = 4;
  static constexpr std::size_t page = std::size_t{2} << 20U;
  using vector_clock = std::array<std::uint64_t, streams>;

  explicit strict_source(bool paged) : paged_(paged) {}

  /// The number `streams` is the host.
  static stream_handle stream(std::size_t number) { return static_cast<stream_handle>(pointer_to(number)); }

  void about_to_free(void* block, std::size_t bytes, std::size_t on) {
    live_.erase(address_of(block));
    if (on < streams) freed_[address_of(block)] = {address_of(block) + bytes, on, ++known_[on][on]};
  }

  void allocated(void* block, std::size_t bytes, std::size_t on) {
    const std::uintptr_t start = address_of(block);
    expect(!overlaps(live_, start, bytes), "blocks overlap");
    for (std::uintptr_t at = start; at < start + bytes;) {
      const auto after = held_.upper_bound(at);
      expect(after != held_.begin() && std::prev(after)->second > at, "a block has no memory behind it");
      at = std::prev(after)->second;
      expect(paged_ || at >= start + bytes, "a block spans two chunks");
    }
    live_[start] = start + bytes;
    reuse(start, bytes, on);
  }

  /// A pool that ends gives those back too.
  void forget_live_blocks() { live_.clear(); }

  /// Lets a stream's work run to its end.
  void finish(std::size_t number) { join(done_, known_[number]); }

  traits describe() const override {
    return {.page_bytes = paged_ ? page : 0, .capacity_bytes = std::size_t{1} << 32U};
  }

  /// Chunks touch each other, which must not make them merge.
  void* allocate(std::size_t bytes) override {
    if (!paged_ && !map(pointer_to(next_), bytes)) return nullptr;
    return pointer_to(std::exchange(next_, next_ + bytes));
  }
  void deallocate(void* start, std::size_t bytes) noexcept override {
    if (!paged_) unmap(start, bytes);
  }

  bool map(void* start, std::size_t bytes) override {
    if (failing && random_() % 8 == 0) return false;
    expect(!overlaps(held_, address_of(start), bytes), "a page is mapped twice");
    const std::size_t step = paged_ ? page : bytes;
    for (std::size_t at = 0; at < bytes; at += step) held_[address_of(start) + at] = address_of(start) + at + step;
    held_bytes += bytes;
    peak_bytes = std::max(peak_bytes, held_bytes);
    return true;
  }

  void unmap(void* start, std::size_t bytes) noexcept override {
    expect(!overlaps(live_, address_of(start), bytes), "a live block is given back");
    reuse(address_of(start), bytes, streams);
    for (std::size_t at = 0; at < bytes; at += paged_ ? page : bytes)
      expect(held_.erase(address_of(start) + at) == 1, "it was not held");
    held_bytes -= bytes;
  }

  std::uint64_t identify(stream_handle handle) override {
    return address_of(handle) < streams ? address_of(handle) + streams * epoch : no_stream;
  }
  event_handle create_event() override { return reinterpret_cast<event_handle>(&events_.emplace_back()); }
  void record(event_handle event, stream_handle on) override { clock_of(event) = known_[address_of(on)]; }
  bool finished(event_handle event) override { return std::ranges::equal(clock_of(event), done_, std::less_equal<>()); }
  void make_wait(stream_handle on, event_handle event) override { join(known_[address_of(on)], clock_of(event)); }
  void wait_for(event_handle event) override { join(done_, clock_of(event)); }

  bool failing = true;
  std::uint64_t epoch = 0;  // a change makes the streams look new
  std::size_t held_bytes = 0;
  std::size_t peak_bytes = 0;

 private:
  struct freed_block {
    std::uintptr_t end;
    std::size_t stream;
    std::uint64_t time;
  };
  using ranges = std::map<std::uintptr_t, std::uintptr_t>;

  static constexpr auto address_of = warptune::memory::detail::address_of;
  static constexpr auto pointer_to = warptune::memory::detail::pointer_to;
  static vector_clock& clock_of(event_handle event) { return *reinterpret_cast<vector_clock*>(event); }

  static void expect(bool holds, const char* fault) {
    if (!holds) throw std::logic_error(fault);
  }

  static void join(vector_clock& into, const vector_clock& other) {
    for (std::size_t i = 0; i < streams; ++i) into[i] = std::max(into[i], other[i]);
  }

  static bool overlaps(const ranges& all, std::uintptr_t start, std::size_t bytes) {
    const auto after = all.lower_bound(start + bytes);
    return after != all.begin() && std::prev(after)->second > start;
  }

  void reuse(std::uintptr_t start, std::size_t bytes, std::size_t on) {
    for (auto after = freed_.lower_bound(start + bytes);
         after != freed_.begin() && std::prev(after)->second.end > start;) {
      const auto [from, old] = *std::prev(after);
      expect(old.time <= done_[old.stream] || (on < streams && old.time <= known_[on][old.stream]),
             "a block is used too early");
      freed_.erase(from);
      if (from < start) freed_[from] = {start, old.stream, old.time};
      if (old.end > start + bytes) freed_[start + bytes] = old;
      after = freed_.lower_bound(start + bytes);
    }
  }

  bool paged_;
  std::uintptr_t next_ = std::uintptr_t{1} << 40U;
  std::mt19937 random_{5};
  ranges held_;
  ranges live_;
  std::map<std::uintptr_t, freed_block> freed_;
  std::array<vector_clock, streams> known_{};
  vector_clock done_{};
  std::deque<vector_clock> events_;
};
