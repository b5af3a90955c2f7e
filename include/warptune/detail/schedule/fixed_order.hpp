// Makes a search repeatable, so that neither compilers nor devices can change its path by being fast or slow.
//
// It is a reorder buffer. Configs go to the devices in the order in which they were asked for, and the strategies are
// told the results in that order too. So each config is asked for after a fixed set of results.
#pragma once

#include <span>

#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/schedule/problem_queue.hpp>

namespace warptune::detail {

class fixed_order {
 public:
  struct entry {
    problem_queue* asker;
    row config;
    std::optional<measured_config> result = {};
  };

  /// `most_pending` is for each problem. 0 takes the usual number.
  fixed_order(std::span<problem_queue> queues, std::size_t most_pending)
      : queues_(queues), most_pending_(most_pending) {}

  /// Puts a config at the end of the order.
  void add(problem_queue& asker, const row& config) {
    entries_.push_back({.asker = &asker, .config = config});
    asker.add(config);
  }

  /// Has the problems take turns at asking for configs, until each has as many pending as it may.
  void top_up(bool has_deadline) {
    for (bool added = true; added;) {
      added = false;
      for (problem_queue& each : queues_) {
        if (each.search().pending() >= most_pending(each, has_deadline)) continue;
        const std::optional<row> config = each.search().ask();
        if (!config) continue;
        add(each, *config);
        added = true;
      }
    }
  }

  /// Takes the first config that no device has had. Null if there is none, or if it is not compiled yet.
  const entry* next_to_send() {
    if (sent_ == entries_.size()) return nullptr;
    const entry& next = entries_[sent_];
    if (!next.asker->take(next.config)) return nullptr;
    ++sent_;
    return &next;
  }

  /// Holds a result until its turn.
  void receive(const measured_config& result) {
    const auto found = std::ranges::find_if(entries_, [&](const entry& each) {
      return each.asker->search().index() == result.problem && each.config == result.values;
    });
    WARPTUNE_ASSERT(found != entries_.end(), "a device gives results only for configs that were asked for");
    found->result = result;
  }

  /// Takes the next result in the order, if it has come. With `skip_missing`, it takes the next that has come.
  std::optional<measured_config> next_to_tell(bool skip_missing) {
    while (sent_ > 0 && (skip_missing || entries_.front().result)) {
      std::optional<measured_config> result = std::move(entries_.front().result);
      entries_.pop_front();
      --sent_;
      if (result) return result;
    }
    return std::nullopt;
  }

 private:
  /// A sweep loses nothing by being asked far ahead, unless it may have to stop early.
  std::size_t most_pending(const problem_queue& queue, bool has_deadline) const {
    if (most_pending_ > 0) return most_pending_;
    if (queue.learns() || has_deadline) return 8;
    return 1024;
  }

  std::span<problem_queue> queues_;
  std::size_t most_pending_;
  std::deque<entry> entries_;
  std::size_t sent_ = 0;  // how many of the first entries a device has had
};

}  // namespace warptune::detail
