// Validates one config: goes through its planned sizes within the time allowed, and launches it many times.
#pragma once

#include <warptune/detail/validation/size_judge.hpp>
#include <warptune/detail/validation/validation_time.hpp>

namespace warptune::detail {

struct validation_order {
  row config;
  std::vector<planned_size> sizes;
  double seconds = 0;  // for the sizes that are not declared
  bool repeats = true;
  bool at_other_sizes = false;  // as in `validation`
};

inline json to_wire(const validation_order& order) {
  json sizes = json::array();
  for (const planned_size& each : order.sizes) sizes.push_back({each.sizes, each.kind, each.is_declared});
  return json::array({order.config, sizes, order.seconds, order.repeats, order.at_other_sizes});
}

inline validation_order order_from_wire(const json& parts) {
  validation_order order{parts.at(0), {}, parts.at(2), parts.at(3), parts.at(4)};
  for (const json& each : parts.at(1)) order.sizes.push_back({each.at(0), each.at(1), each.at(2)});
  return order;
}

// Records hold these two, and later runs look for them.
inline constexpr const char* too_costly_reason = "too large for the time";
inline constexpr const char* excluded_reason = "valid() rules it out";

class config_validation {
 public:
  /// A config that is wrong once in fifty passes so many launches with a chance of 0.03%.
  static constexpr std::int64_t enough_repeats = 400;

  /// `blank` has the context, the config and the names of the sizes.
  config_validation(size_judge judge, const validation_order& order, validation blank)
      : judge_(std::move(judge)), order_(&order), made_(std::move(blank)) {}

  validation run() && {
    for (const planned_size& each : order_->sizes) {
      if (!visit(each)) return std::move(made_);
    }
    if (holds_bounds_to_account()) repeat_at_smaller_sizes();
    return std::move(made_);
  }

 private:
  struct passed_size {
    planned_size size;
    size_facts facts;
  };

  static bool is_within(const size_row& inner, const size_row& outer) {
    return std::ranges::equal(inner, outer, std::less_equal{});
  }

  /// The sizes near the declared ones get at most half of the time.
  double seconds_left(size_kind kind) const {
    return order_->seconds / (kind == size_kind::near ? 2 : 1) - spent_seconds_;
  }

  /// Its pace predicts the time of the next sizes.
  size_facts largest_passed() const {
    if (passed_.empty()) return {};
    return std::ranges::max(passed_, {}, [](const passed_size& each) { return each.facts.bulk; }).facts;
  }

  /// False at a fault.
  bool visit(const planned_size& size) {
    size_request asked{.sizes = size.sizes, .answer_seconds = set_up_limit_seconds};
    const bool optional = size.kind > size_kind::ragged;
    if (optional && !passed_.empty()) {
      const size_facts largest = largest_passed();
      const bool outgrown =
          std::ranges::any_of(too_costly_, [&](const size_row& each) { return is_within(each, size.sizes); });
      if (seconds_left(size.kind) <= 0 || (outgrown && size.kind == size_kind::other)) {
        note(made_.skipped, too_costly_reason, size.sizes);
        return true;
      }
      asked.most_bulk = std::max(1.0, largest.bulk * seconds_left(size.kind) / largest.seconds);
      asked.answer_seconds = 20 * largest.seconds + order_->seconds;
    } else if (!size.is_declared && size.kind != size_kind::failed_before) {
      asked.answer_seconds = 60 + 20 * largest_passed().seconds;
    }
    if (size.kind == size_kind::failed_before || (order_->repeats && repeats_ == 0)) {
      asked.repeats = enough_repeats;
      asked.repeat_seconds = repeat_seconds(order_->seconds);
    }
    const stopwatch watch;
    const judged_size judged = judge_.judge(asked, size.is_declared);
    if (optional) spent_seconds_ += judged.verdict == size_verdict::passed ? judged.facts.seconds : watch.seconds();
    return take(size, judged);
  }

  bool take(const planned_size& size, const judged_size& judged) {
    switch (judged.verdict) {
      case size_verdict::passed:
        (judged.facts.compared ? made_.passed : made_.unchecked).push_back(size.sizes);
        passed_.push_back({size, judged.facts});
        count_launches(judged.facts);
        break;
      case size_verdict::not_valid: note(made_.skipped, excluded_reason, size.sizes); break;
      case size_verdict::too_costly:
        if (size.kind == size_kind::other) too_costly_.push_back(size.sizes);
        note(made_.skipped, too_costly_reason, size.sizes);
        break;
      case size_verdict::skipped: note(made_.skipped, judged.result.reason, size.sizes); break;
      case size_verdict::bound:
        note(made_.bounds, judged.result.reason, size.sizes);
        if (judged.result.state == status::launch_error) refused_.emplace_back(size.sizes, judged.result);
        break;
      case size_verdict::fault: fail(size.sizes, judged.result); break;
    }
    return made_.ok();
  }

  void count_launches(const size_facts& facts) {
    made_.launches += facts.launches;
    made_.unmapped_pages = facts.unmapped_pages;
    repeats_ += facts.repeats;
  }

  void fail(const size_row& sizes, const outcome& result) {
    made_.where.problem = named_sizes(made_.sizes, sizes);
    made_.result = result;
  }

  static void note(std::vector<size_group>& groups, const std::string& reason, const size_row& sizes) {
    const auto found = std::ranges::find(groups, reason, &size_group::reason);
    (found != groups.end() ? *found : groups.emplace_back(size_group{reason, {}})).sizes.push_back(sizes);
  }

  /// A host function's error code cannot tell too many blocks from none. But needs grow with the sizes, so no limit of
  /// the device refuses a launch that works where every size is larger. False at such a fault.
  bool holds_bounds_to_account() {
    for (const auto& [sizes, result] : refused_) {
      const auto larger = std::ranges::find_if(
          passed_, [&at = sizes](const passed_size& each) { return is_within(at, each.size.sizes); });
      if (larger == passed_.end()) continue;
      const std::string reason = fmt::format("{}, although it launches at {}", result.reason,
                                             fields_text(named_sizes(made_.sizes, larger->size.sizes)));
      fail(sizes, failed({status::launch_error, reason}));
      return false;
    }
    return true;
  }

  /// The launches that a long kernel had no time for are made at the largest sizes that have time for them all.
  void repeat_at_smaller_sizes() {
    const std::int64_t missing = enough_repeats - repeats_;
    if (!order_->repeats || missing <= 0 || passed_.empty()) return;
    const auto rank = [&](const passed_size& each) {
      const double seconds = each.facts.launch_seconds * static_cast<double>(missing);
      return std::pair(std::max(seconds, repeat_seconds(order_->seconds) / 2), -each.facts.bulk);
    };
    const passed_size chosen = std::ranges::min(passed_, {}, rank);
    const judged_size judged = judge_.judge({.sizes = chosen.size.sizes,
                                             .answer_seconds = set_up_limit_seconds,
                                             .repeats = missing,
                                             .repeat_seconds = 4 * repeat_seconds(order_->seconds)},
                                            chosen.size.is_declared);
    if (judged.verdict == size_verdict::fault) fail(chosen.size.sizes, judged.result);
    if (judged.verdict == size_verdict::passed) count_launches(judged.facts);
  }

  size_judge judge_;
  const validation_order* order_;
  validation made_;
  std::vector<passed_size> passed_;
  std::vector<size_row> too_costly_;
  std::vector<std::pair<size_row, outcome>> refused_;  // by a host function, with the error code of a limit
  std::int64_t repeats_ = 0;
  double spent_seconds_ = 0;
};

}  // namespace warptune::detail
