// PyTorch's history of allocations, and the trackers that follow it.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "conversions.hpp"

namespace warptune::pytorch {

class history {
 public:
  using action = caching::TraceEntry::Action;
  using stack_level = caching::RecordContext;

  /// The arguments of `torch.cuda.memory._record_memory_history`.
  struct options {
    bool is_enabled = false;
    caching::CreateContextFn gather_stack = nullptr;
    stack_level stacks = stack_level::NEVER;
    std::size_t most_entries = 1;
    std::set<action> skipped = {};
  };

  /// What a thread's events are labelled with.
  struct labels {
    std::vector<std::string> compile_contexts;  // the innermost last
    std::string user_metadata;
  };

  static labels& labels_of_thread() {
    thread_local labels own;
    return own;
  }

  bool is_enabled() const { return is_enabled_; }
  bool has_listener() const { return is_enabled_ || has_tracker_; }

  void configure(options chosen, bool clears) {
    const std::scoped_lock lock(mutex_);
    if (clears || !chosen.is_enabled) {
      entries_.clear();
      annotations_.clear();
    }
    is_enabled_ = chosen.is_enabled;
    gather_stack_ = chosen.gather_stack;
    stacks_ = chosen.is_enabled ? chosen.stacks : stack_level::NEVER;
    most_entries_ = std::max<std::size_t>(chosen.most_entries, 1);
    skipped_ = std::move(chosen.skipped);
  }

  void add_tracker(caching::AllocatorTraceTracker tracker) {
    const std::scoped_lock lock(mutex_);
    trackers_.push_back(std::move(tracker));
    has_tracker_ = true;
  }

  /// The calls that led here, if the history keeps them at this level. That takes Python's lock, so the caller may hold
  /// none of the allocator's.
  call_stack stack_at(stack_level level) const {
    if (stacks_ < level) return nullptr;
    const caching::CreateContextFn gather = gather_stack_;
    return gather != nullptr ? gather() : nullptr;
  }

  /// An entry for this moment and thread. The `what` of the event is not used.
  caching::TraceEntry entry_for(action what, int device, const trace_event& event) const {
    const labels& own = labels_of_thread();
    return {what,
            static_cast<c10::DeviceIndex>(device),
            event.address,
            event.bytes,
            event.stream,
            event.pool,
            c10::getApproximateTime(),
            stacks_ >= stack_level::ALLOC ? context_of(event.stack) : nullptr,
            own.compile_contexts.empty() ? "N/A" : own.compile_contexts.back(),
            own.user_metadata};
  }

  void add(caching::TraceEntry entry) {
    const std::scoped_lock lock(mutex_);
    for (const caching::AllocatorTraceTracker& each : trackers_) each(entry);
    if (!is_enabled_ || skipped_.contains(entry.action_)) return;
    std::deque<caching::TraceEntry>& of_device = entries_[entry.device_];
    append(of_device, std::move(entry));
  }

  void annotate(int device, const std::vector<std::pair<std::string, std::string>>& fields) {
    c10::CachingDeviceAllocator::AnnotationEntry entry(static_cast<c10::DeviceIndex>(device),
                                                       c10::getApproximateTime());
    for (const auto& [name, value] : fields) entry.recordUserMetadata(name, value);
    const std::scoped_lock lock(mutex_);
    append(annotations_, std::move(entry));
  }

  /// Adds the entries to a snapshot that has a trace for each device. Their times become microseconds since 1970.
  void copy_into(caching::SnapshotInfo& snapshot) {
    const std::scoped_lock lock(mutex_);
    const auto to_nanoseconds = clock_.makeConverter();
    const auto dated = [&](auto entry) {
      entry.time_.t_ = to_nanoseconds(entry.time_.approx_t_) / 1000;
      return entry;
    };
    for (const auto& [device, entries] : entries_) {
      auto& trace = snapshot.device_traces.at(static_cast<std::size_t>(device));
      std::ranges::transform(entries, std::back_inserter(trace), dated);
    }
    std::ranges::transform(annotations_, std::back_inserter(snapshot.external_annotations), dated);
  }

 private:
  template <class Entry>
  void append(std::deque<Entry>& entries, Entry entry) const {
    entries.push_back(std::move(entry));
    while (entries.size() > most_entries_) entries.pop_front();
  }

  std::atomic<bool> is_enabled_ = false;
  std::atomic<bool> has_tracker_ = false;
  std::atomic<caching::CreateContextFn> gather_stack_ = nullptr;
  std::atomic<stack_level> stacks_ = stack_level::NEVER;
  std::recursive_mutex mutex_;  // taken under a device's lock; a tracker may call the allocator
  std::size_t most_entries_ = 1;
  std::set<action> skipped_;
  std::vector<caching::AllocatorTraceTracker> trackers_;
  std::map<c10::DeviceIndex, std::deque<caching::TraceEntry>> entries_;
  std::deque<c10::CachingDeviceAllocator::AnnotationEntry> annotations_;
  c10::ApproximateClockToUnixTimeConverter clock_;
};

}  // namespace warptune::pytorch
