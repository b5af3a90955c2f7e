// Makes a search repeatable: each config is asked for after a fixed set of results, and those are told in the order of
// the asking. So neither compilers nor devices can change its path by being fast or slow.
#pragma once

#include <span>

#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/schedule/problem_queue.hpp>

namespace warptune::detail {

class fixed_order {
 public:
  /// `ahead` is how many configs a problem may have pending, or 0 for the usual number.
  fixed_order(std::span<problem_queue> queues, std::size_t ahead) : queues_(queues), ahead_(ahead) {}

  /// Puts a config at the end of the order.
  void add(problem_queue& asker, const row& config) {
    places_.push_back({&asker, config});
    asker.hold(config);
  }

  /// The problems take turns. A sweep is asked far ahead, unless it `has_deadline`.
  void top_up(bool has_deadline) {
    for (bool added = true; added;) {
      added = false;
      for (problem_queue& each : queues_) {
        problem_search& search = each.search();
        const std::size_t usual = search.driver().learns() || has_deadline ? few_ahead : far_ahead;
        if (search.pending() >= (ahead_ > 0 ? ahead_ : usual)) continue;
        for (const row& config : search.ask(1)) {
          add(each, config);
          added = true;
        }
      }
    }
  }

  /// The first config that no device has had, if it is ready.
  std::optional<std::pair<problem_queue*, row>> next_to_send() {
    if (sent_ == places_.size()) return std::nullopt;
    const place& next = places_[sent_];
    if (!next.asker->take(next.config)) return std::nullopt;
    ++sent_;
    return std::pair(next.asker, next.config);
  }

  void arrive(const measured_config& result) {
    const auto found = std::ranges::find_if(places_, [&](const place& each) {
      return each.asker->search().index() == result.problem && each.config == result.values;
    });
    found->result = result;
  }

  /// The next result in the order, if it has come. With `past_gaps`, the next of those that have come.
  std::optional<measured_config> next_to_tell(bool past_gaps) {
    while (sent_ > 0 && (past_gaps || places_.front().result)) {
      std::optional<measured_config> result = std::move(places_.front().result);
      places_.pop_front();
      --sent_;
      if (result) return result;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t few_ahead = 8;
  static constexpr std::size_t far_ahead = 1024;

  struct place {
    problem_queue* asker;
    row config;
    std::optional<measured_config> result = {};
  };

  std::span<problem_queue> queues_;
  std::size_t ahead_;
  std::deque<place> places_;
  std::size_t sent_ = 0;  // of the first places
};

}  // namespace warptune::detail
