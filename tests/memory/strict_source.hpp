// An upstream with no memory behind it that fails at random, and checks all that a pool does with addresses, streams
// and graphs.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <warptune/memory/pool.hpp>

#include "range_map.hpp"

/// Each stream has a vector clock: the newest of every stream's frees that its later work is known to follow. A block
/// is checked both at its own addresses and, if those are a view, at the memory behind them.
class strict_source : public warptune::memory::detail::source {
 public:
  using event_handle = warptune::memory::detail::event_handle;
  using extent = warptune::memory::detail::extent;
  using stream_handle = warptune::memory::stream_handle;
  static constexpr std::size_t streams = 4;
  static constexpr std::size_t page = std::size_t{2} << 20U;
  using vector_clock = std::array<std::uint64_t, streams>;

  /// Graphs with the same `group` share memory. The test holds `token` for as long as the graph exists.
  struct graph {
    std::uint64_t capture = 0;
    std::uint64_t group = 0;
    std::shared_ptr<void> token = nullptr;
  };

  explicit strict_source(bool paged) : paged_(paged) {}

  /// The number `streams` is the host.
  static stream_handle stream(std::size_t number) { return static_cast<stream_handle>(pointer_to(number)); }

  /// Puts work on a stream, and gives the clock that covers it.
  vector_clock queue_work(std::size_t on) {
    vector_clock work{};
    if (captures[on] == nullptr) work[on] = ++known_[on][on];
    return work;
  }

  void about_to_free(void* block, std::size_t bytes, std::size_t on, std::size_t also_on = streams,
                     vector_clock earlier = {}) {
    use last{earlier};
    for (const std::size_t each : {on, also_on}) {
      if (each < streams) join(last.work, queue_work(each));
    }
    if (on < streams && captures[on] != nullptr) last.in = {captures[on]->capture, on};
    for (const extent each : extents_of(block, bytes)) {
      // A user has to order a free after its allocation, and so after the work that this came behind.
      for (const auto& old : live_.touching(each))
        join(on < streams && captures[on] == nullptr ? known_[on] : done_, old.value);
      live_.erase(each);
      freed_.set(each, last);
    }
  }

  /// After a free or an allocation in a capture, whose graph goes on using the block.
  void keep_for_graph(void* block, std::size_t bytes, std::size_t on, bool is_its_own) {
    if (on == streams || captures[on] == nullptr) return;
    for (const extent each : extents_of(block, bytes))
      kept_[is_its_own].set(each, {captures[on]->token, captures[on]->group});
  }

  void allocated(void* block, std::size_t bytes, std::size_t on) {
    for (const extent each : extents_of(block, bytes)) {
      expect(live_.touching(each).empty(), "blocks overlap");
      live_.set(each, reuse(each, on));
    }
    keep_for_graph(block, bytes, on, true);
  }

  /// A pool that ends gives those back too.
  void forget_live_blocks() { live_ = {}; }
  bool maps_nothing() const { return mapped_.empty(); }

  /// Lets a stream's work run to its end.
  void finish(std::size_t number) { join(done_, known_[number]); }

  traits describe() const override {
    return {
        .page_bytes = paged_ ? page : 0, .capacity_bytes = std::size_t{1} << 32U, .has_pieces = paged_ && has_pieces};
  }

  /// Chunks touch each other, which must not make them merge.
  void* allocate(std::size_t bytes) override {
    if (!paged_ && !map({next_, next_ + bytes}, bytes)) return nullptr;
    return pointer_to(std::exchange(next_, next_ + bytes));
  }
  void deallocate(void* start, std::size_t bytes) noexcept override {
    if (!paged_) unmap({address_of(start), address_of(start) + bytes});
  }

  bool map(extent pages, std::size_t piece_bytes) override {
    if (fails()) return false;
    expect(mapped_.touching(pages).empty(), "a page is mapped twice");
    if (paged_ && !has_pieces) piece_bytes = page;
    for (std::uintptr_t at = pages.start; at < pages.end; at += piece_bytes)
      mapped_.set({at, std::min(at + piece_bytes, pages.end)}, at);
    held_bytes += pages.bytes();
    peak_bytes = std::max(peak_bytes, held_bytes);
    return true;
  }

  void unmap(extent pages) noexcept override {
    for (const auto& each : mapped_.touching(pages))
      expect(views_of_[each.value] == 0, "a view keeps the memory alive");
    remove_mappings(pages);
    held_bytes -= pages.bytes();
  }

  void* map_again(std::span<const extent> pieces) override {
    if (fails()) return nullptr;
    const std::uintptr_t start = next_;
    for (const extent each : pieces) {
      const auto found = mapped_.touching(each);
      expect(found.size() == 1 && found[0].where == each, "a view is not of whole pieces");
      mapped_.set({next_, next_ + each.bytes()}, each.start);
      ++views_of_[each.start];
      next_ += each.bytes();
    }
    viewed_pieces += pieces.size();
    return pointer_to(start);
  }

  void unmap_again(extent view) noexcept override {
    for (const auto& each : mapped_.touching(view)) --views_of_[each.value], --viewed_pieces;
    remove_mappings(view);
  }

  warptune::memory::detail::stream_identity identify(stream_handle handle) override {
    ++stream_calls;
    const std::size_t number = address_of(handle);
    if (number == streams) return {};
    return {number + streams * epoch, captures[number] != nullptr ? captures[number]->capture : 0};
  }
  bool is_captured(stream_handle handle) override { return identify(handle).capture != 0; }
  void tie_to_graph(stream_handle on, const std::shared_ptr<void>& token) override {
    captures[address_of(on)]->token = token;
  }

  event_handle create_event() override { return reinterpret_cast<event_handle>(&events_.emplace_back()); }
  void record(event_handle event, stream_handle on) override { clock_of(event) = uncaptured(on); }
  bool finished(event_handle event) override { return ++stream_calls, is_within(clock_of(event), done_); }
  void make_wait(stream_handle on, event_handle event) override { join(uncaptured(on), clock_of(event)); }
  void wait_for(event_handle event) override {
    on_waiting();
    join(done_, clock_of(event));
  }

  void wait_for_device() noexcept override {
    for (std::size_t each = 0; each < streams; ++each) finish(each);
  }

  bool failing = true;
  bool has_pieces = true;
  std::uint64_t epoch = 0;                   // a change makes the streams look new
  std::array<graph*, streams> captures{};    // into which each stream's work goes now
  std::function<void()> on_waiting = [] {};  // is called wherever a real upstream may wait for the device
  std::size_t held_bytes = 0;
  std::size_t peak_bytes = 0;
  std::size_t viewed_pieces = 0;
  std::size_t stream_calls = 0;

 private:
  struct use {
    vector_clock work{};
    std::pair<std::uint64_t, std::size_t> in = {0, 0};  // the capture and the stream that freed it
  };
  struct keeper {
    std::weak_ptr<void> alive;
    std::uint64_t group = 0;
  };

  static constexpr auto address_of = warptune::memory::detail::address_of;
  static constexpr auto pointer_to = warptune::memory::detail::pointer_to;
  static vector_clock& clock_of(event_handle event) { return *reinterpret_cast<vector_clock*>(event); }
  static bool is_within(const vector_clock& a, const vector_clock& b) {
    return std::ranges::equal(a, b, std::less_equal<>());
  }

  static void expect(bool holds, const char* fault) {
    if (!holds) throw std::logic_error(fault);
  }

  static void join(vector_clock& into, const vector_clock& other) {
    for (std::size_t i = 0; i < streams; ++i) into[i] = std::max(into[i], other[i]);
  }

  bool fails() { return failing && random_() % 8 == 0; }

  vector_clock& uncaptured(stream_handle on) {
    ++stream_calls;
    expect(captures[address_of(on)] == nullptr, "an event goes into a capture");
    return known_[address_of(on)];
  }

  std::vector<extent> extents_of(void* block, std::size_t bytes) const {
    std::vector<extent> all = {{address_of(block), address_of(block) + bytes}};
    std::uintptr_t at = all[0].start;
    for (const auto& [where, memory] : mapped_.touching(all[0])) {
      expect(where.start <= at && (paged_ || at == all[0].start), "a block has a gap, or spans two chunks");
      const std::uintptr_t end = std::min(where.end, all[0].end);
      if (memory != where.start) all.push_back({memory + (at - where.start), memory + (end - where.start)});
      at = end;
    }
    expect(at == all[0].end, "a block has no memory behind it");
    return all;
  }

  void remove_mappings(extent pages) {
    on_waiting();
    const auto found = mapped_.touching(pages);
    expect(!found.empty() && found.front().where.start == pages.start && found.back().where.end == pages.end,
           "a part of a piece is given back");
    expect(live_.touching(pages).empty(), "a live block is given back");
    reuse(pages, streams);
    mapped_.erase(pages);
  }

  /// Gives the work that the new user comes behind.
  vector_clock reuse(extent range, std::size_t on) {
    const graph* in = on < streams ? captures[on] : nullptr;
    vector_clock follows = done_;
    if (on < streams && in == nullptr) join(follows, known_[on]);
    for (const bool is_its_own : {false, true}) {
      for (const auto& [where, by] : kept_[is_its_own].touching(range)) {
        expect(by.alive.expired() || (is_its_own && in != nullptr && in->group == by.group),
               "a graph's block is used by others");
      }
    }
    vector_clock behind{};
    for (const auto& [where, old] : freed_.touching(range)) {
      join(behind, old.work);
      expect(is_within(old.work, follows), "a block is used too early");
      expect(in == nullptr || old.in.first != in->capture || old.in.second == on,
             "two branches of a graph share a block");
    }
    freed_.erase(range);
    return behind;
  }

  bool paged_;
  std::uintptr_t next_ = std::uintptr_t{1} << 40U;
  std::mt19937 random_{5};
  range_map<std::uintptr_t> mapped_;  // each piece, and where its memory was first mapped
  std::map<std::uintptr_t, int> views_of_;
  range_map<vector_clock> live_;
  range_map<use> freed_;
  std::array<range_map<keeper>, 2> kept_;  // blocks from outside that graphs have freed, and their own
  std::array<vector_clock, streams> known_{};
  vector_clock done_{};
  std::deque<vector_clock> events_;
};
