// Random work for PyTorch's allocator on the strict upstream. ThreadSanitizer has nothing to find in one thread.
#include "strict_device.hpp"

#ifndef __SANITIZE_THREAD__
namespace torch_tests {

/// The addresses that the trace says have memory, as PyTorch's viewer follows them.
class traced_memory {
 public:
  void apply(const pytorch::trace_event& event) {
    using enum pytorch::trace_event::action;
    const pytorch::extent where{event.address, event.address + event.bytes};
    const bool appears = event.what == mapped || event.what == segment_allocated;
    if (bytes_in(where) != (appears ? 0 : event.bytes)) FAIL("an event does not fit the memory of those before it");
    if (appears) ranges_.set(where, 0);
    if (event.what == unmapped || event.what == segment_freed) ranges_.erase(where);
  }

  std::size_t bytes_in(pytorch::extent where) const {
    std::size_t bytes = 0;
    for (const auto& each : ranges_.touching(where))
      bytes += std::min(each.where.end, where.end) - std::max(each.where.start, where.start);
    return bytes;
  }

 private:
  range_map<int> ranges_;
};

/// Streams 2 and 3 are captured together, or else
/// allocate in a `MemPool`.
class random_program {
 public:
  explicit random_program(strict_device& device) : device_(device) {
    device_.own.trace = [this](const pytorch::trace_event& event) { traced_.apply(event); };
  }
  random_program(const random_program&) = delete;
  random_program& operator=(const random_program&) = delete;
  ~random_program() { device_.own.trace = nullptr; }

  void step() {
    if (live_.empty() || (live_.size() < 120 && random_() % 100 < 53)) {
      allocate();
    } else {
      free_one();
    }
    if (happens(16)) device_.source->finish(random_() % strict_source::streams);
    if (happens(60)) change_route();
    if (happens(500)) device_.own.empty_cache();
    if (happens(700)) device_.own.limit_budget((64 + random_() % 256) * mib);
    if (happens(300)) {
      device_.own.reset_peaks();
      peak_bytes_ = allocated_bytes_;
    }
    const pytorch::device_counters& counters = device_.own.counters;
    if (counters.allocated_bytes.all.current != allocated_bytes_ || counters.allocated_bytes.all.peak != peak_bytes_)
      FAIL("the allocated bytes or their peak differ from the count");
    if (device_.reserved_bytes() != device_.source->held_bytes) FAIL("the reserved bytes differ from the upstream's");
    if (happens(100)) check_snapshot();
  }

  void finish() {
    if (route_) change_route();
    while (!live_.empty()) free_one();
    while (!users_.empty()) release_oldest();
    device_.own.empty_cache();
  }

 private:
  /// A graph or a `MemPool`.
  struct pool_user {
    pool_id pool;
    strict_source::graph graph;
  };

  bool happens(unsigned once_in) { return random_() % once_in == 0; }

  void allocate() {
    const std::size_t most_bytes = std::size_t{64} << (random_() % 20);
    const std::size_t bytes = 1 + random_() % most_bytes;
    const std::size_t stream = random_() % strict_source::streams;
    tensor made = device_.take(bytes, stream);
    if (!made) return;
    if (happens(6)) device_.record_stream(made, random_() % strict_source::streams);
    live_.push_back(made);
    allocated_bytes_ += (bytes + 511) / 512 * 512;
    peak_bytes_ = std::max(peak_bytes_, allocated_bytes_);
  }

  void free_one() {
    std::swap(live_[random_() % live_.size()], live_.back());
    device_.give(live_.back());
    allocated_bytes_ -= (live_.back().requested_bytes + 511) / 512 * 512;
    live_.pop_back();
  }

  void change_route() {
    if (route_) {
      device_.source->captures = {};
      device_.own.end_capture();
      return device_.own.memory.pools.remove_route(*std::exchange(route_, {}));
    }
    while (users_.size() > random_() % 4) release_oldest();
    const bool captures = happens(2);
    const unsigned long long number = 1 + random_() % 2;
    route_ = captures ? pool_id{number, 0} : pool_id{0, number};
    users_.push_back({*route_, {.capture = ++captures_, .group = number, .token = std::make_shared<char>()}});
    device_.route(*route_, 2);
    if (!captures) return;
    device_.own.begin_capture();
    device_.source->wait_for_device();  // as torch.cuda.graph does
    device_.source->captures[2] = device_.source->captures[3] = &users_.back().graph;
  }

  void release_oldest() {
    device_.own.memory.pools.remove_user(users_.front().pool);
    users_.pop_front();
  }

  void check_snapshot() {
    std::size_t reserved = 0;
    std::size_t allocated = 0;
    std::size_t active = 0;
    std::size_t inactive_split = 0;
    for (const pytorch::snapshot_segment& segment : take_snapshot(device_.own)) {
      std::uintptr_t at = segment.memory.start;
      for (const auto& [memory, block] : segment.blocks) {
        if (std::exchange(at, memory.end) != memory.start) FAIL("a segment has a gap");
        if (block != nullptr) active += memory.bytes();
        if (block != nullptr && block->is_allocated()) allocated += memory.bytes();
        if (block == nullptr && !segment.is_shared && segment.blocks.size() > 1) inactive_split += memory.bytes();
      }
      if (at != segment.memory.end || traced_.bytes_in(segment.memory) != segment.memory.bytes())
        FAIL("a segment differs from its blocks, or from the trace");
      reserved += segment.memory.bytes();
    }
    REQUIRE(reserved == device_.source->held_bytes);
    REQUIRE(traced_.bytes_in({0, UINTPTR_MAX}) == reserved);
    REQUIRE(allocated == allocated_bytes_);
    REQUIRE(active == device_.own.counters.active_bytes.all.current);
    REQUIRE(inactive_split == device_.own.counters.inactive_split_bytes.all.current);
  }

  strict_device& device_;
  std::mt19937 random_{11};
  traced_memory traced_;
  std::vector<tensor> live_;
  std::deque<pool_user> users_;
  std::optional<pool_id> route_;
  std::uint64_t captures_ = 0;
  std::size_t allocated_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

TEST_CASE("under a random program PyTorch's blocks are safe, and its counters, snapshots and trace are exact") {
  const auto [strategy, paged] =
      GENERATE(table<std::string, bool>({{"best-fit", true}, {"best-fit", false}, {"caching, buddy", true}}));
  CAPTURE(strategy, paged);
  strict_device device(strategy + ", 256MB", paged);
  device.source->failing = true;
  random_program program(device);
  for (unsigned step = 0; step < 20'000; ++step) program.step();
  CHECK(device.own.counters.events.out_of_memory > 0);
  CHECK((device.own.pool_stats().stitched_allocations > 0) == paged);
  CHECK(device.source->peak_bytes <= 256 * mib);
  program.finish();
  CHECK(device.own.counters.active_blocks.all.current == 0);
  CHECK(device.source->maps_nothing());
}

}  // namespace torch_tests
#endif
