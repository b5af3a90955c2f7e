// Searches several problems of a kernel at once, and keeps the compilers and the devices busy.
//
// A job that comes free gets a new batch at once, and a config is measured as soon as its variant is there. Each
// problem may also try the variants that were compiled for the others.
#pragma once

#include <warptune/detail/schedule/compile_planner.hpp>
#include <warptune/detail/schedule/fixed_order.hpp>
#include <warptune/detail/schedule/search_clock.hpp>

namespace warptune::detail {

class pipeline {
 public:
  /// With no `pool`, the device takes any config as it is.
  pipeline(std::list<problem_search>& problems, device_queue& device, pipeline_hooks hooks, compiler_pool* pool,
           const pipeline_options& options)
      : problems_(&problems), device_(&device), hooks_(std::move(hooks)), pool_(pool), pace_(device) {
    for (problem_search& each : problems) queues_.emplace_back(each, pool);
    learns_ = std::ranges::any_of(problems, [](const problem_search& each) { return each.driver().learns(); });
    if (pool != nullptr) planner_.emplace(queues_, *pool, device, pace_, options);
    if (options.repeatable) order_.emplace(queues_, options.most_pending);
  }
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  /// Starts what needs no device, ahead of `run`. It may be called again, to keep that going.
  void start_early(double seconds_left) {
    if (!planner_) return;
    planner_->poll(seconds_left);
    open(search_phase::asking);
    feed_compilers(search_phase::asking);
  }

  void run(const deadlines& ends) {
    ends_ = ends;
    search_clock clock(*problems_, ends, hooks_.now());
    while (true) {
      const double before = hooks_.now();
      const search_phase phase = hooks_.interrupted() ? search_phase::interrupted : clock.phase_at(before);
      feed(phase);
      choosing_seconds_ += hooks_.now() - before;
      if (!awaits_anything(phase) || (phase == search_phase::draining && clock.hands_over(hooks_.now()))) break;
      take(device_->step(times()), phase);
      hooks_.show();
    }
    take(device_->stop(), search_phase::interrupted);
    while (order_ && tell_next_in_order(true)) continue;
  }

  /// The time that the strategies and this took to choose configs.
  double choosing_seconds() const { return choosing_seconds_; }

 private:
  bool has_deadline() const { return ends_.run < HUGE_VAL; }

  /// The devices come first, since asking for a batch takes a while.
  void feed(search_phase phase) {
    if (planner_) planner_->poll(ends_.kernel - hooks_.now());
    open(phase);
    if (order_ && (phase == search_phase::asking || std::ranges::any_of(queues_, is_owed_at(phase))))
      order_->top_up(has_deadline());
    feed_devices(phase);
    if (!planner_) return;
    feed_compilers(phase);
    feed_devices(phase);
  }

  void open(search_phase phase) {
    for (problem_queue& each : queues_) {
      for (const row& config : each.search().take_openings()) {
        each.openings.insert(config);
        if (order_) {
          order_->add(each, config);
        } else if (each.hold(config) && phase <= search_phase::draining) {
          pool_->start({config});
        }
      }
    }
  }

  void feed_compilers(search_phase phase) {
    if (order_ && phase <= search_phase::draining) planner_->start_asked();
    if (!order_ && phase == search_phase::asking) planner_->start_batches(hooks_.now);
  }

  /// A problem that has had no challenger gets one even when the time is up.
  static std::function<bool(const problem_queue&)> is_owed_at(search_phase phase) {
    return [phase](const problem_queue& each) {
      return phase == search_phase::out_of_time && !each.search().challenged();
    };
  }

  bool awaits_anything(search_phase phase) const {
    if (phase > search_phase::draining) return device_->pending() > 0 && is_needed_late(phase);
    const bool more_to_come = phase == search_phase::asking && pool_ != nullptr && pool_->compiling() > 0;
    return device_->pending() > 0 || std::ranges::any_of(queues_, [&](const problem_queue& each) {
             return !each.compiling.empty() || (more_to_come && each.search().left() > 0);
           });
  }

  bool is_needed_late(search_phase phase) const {
    return std::ranges::any_of(queues_, is_owed_at(phase)) ||
           std::ranges::any_of(*problems_, &problem_search::awaits_default);
  }

  void feed_devices(search_phase phase) {
    std::uint64_t left = 0;
    for (const problem_queue& each : queues_) left += each.search().left() + each.ready.size() + each.compiling.size();
    const bool sweeping = !learns_ && !has_deadline();
    for (std::size_t room = device_->room(sweeping, left); room > 0; --room) {
      const bool sent = order_ ? send_next_in_order(phase) : send_most_wanted(phase);
      if (!sent) break;
    }
  }

  bool send_next_in_order(search_phase phase) {
    if (phase > search_phase::draining && !is_needed_late(phase)) return false;
    const auto next = order_->next_to_send();
    if (next) device_->add(next->first->search().index(), next->second);
    return next.has_value();
  }

  /// The problem that has had the least time goes first. But the devices stay with a problem for some configs, since a
  /// change may cost a set-up.
  bool send_most_wanted(search_phase phase) {
    constexpr int longest_streak = 8;
    std::vector<problem_queue*> order;
    order.reserve(queues_.size());
    for (problem_queue& each : queues_) order.push_back(&each);
    std::ranges::stable_sort(order, {}, [&](const problem_queue* each) {
      return each == current_ && streak_ < longest_streak ? -1 : each->device_seconds;
    });
    for (problem_queue* each : order) {
      const std::optional<row> next = next_for(*each, phase);
      if (!next) continue;
      streak_ = each == current_ ? streak_ + 1 : 0;
      current_ = each;
      device_->add(each->search().index(), *next);
      return true;
    }
    return false;
  }

  std::optional<row> next_for(problem_queue& asker, search_phase phase) {
    const problem_search& search = asker.search();
    if (search.awaits_default() && !asker.default_sent) {
      std::optional<row> own = asker.take(search.default_config());
      asker.default_sent = own.has_value();
      return own;
    }
    const bool owed = is_owed_at(phase)(asker);
    if (phase > search_phase::draining && !owed) return std::nullopt;
    if (phase != search_phase::draining) {
      if (std::optional<row> pick = planner_ ? pick_compiled(asker, owed) : pick_any(asker)) return pick;
    }
    if (asker.ready.empty()) return std::nullopt;
    asker.took_own = true;
    if (planner_) planner_->review_waiting(asker);
    return asker.take(asker.ready.front());
  }

  /// Where nothing needs compiling, the strategy is asked at the last moment. One that learns starts from the default
  /// config's time.
  static std::optional<row> pick_any(problem_queue& asker) {
    const problem_search& search = asker.search();
    if (!asker.ready.empty() || search.left() == 0) return std::nullopt;
    if (search.awaits_default() && search.driver().learns()) return std::nullopt;
    // A budget counts a slow config like a fast one, and beside a short launch the engine's own millisecond counts.
    const double best_ms = search.best().time_ms;
    return asker.market.ask({.device_share = search.rationed() ? 0 : best_ms / (best_ms + 1)}, 1);
  }

  /// What a problem asked for itself, and what it picks among the compiled variants, go in turns. A sweep keeps to its
  /// own order for as long as it can compile.
  std::optional<row> pick_compiled(problem_queue& asker, bool owed) {
    const bool freely = planner_->measures_freely(asker);
    const bool no_more_compiles = planner_->compiles_are_over() || owed;
    if (!learns_ && !no_more_compiles) return std::nullopt;
    if (!asker.ready.empty() && !(asker.took_own && freely)) return std::nullopt;
    asker.took_own = false;
    price_terms terms = planner_->prices_for(asker);
    if (freely || no_more_compiles || asker.nothing_left) terms.absent = HUGE_VAL;
    return asker.market.ask_ready(terms, planner_->batch());
  }

  times_to_beat times() const {
    times_to_beat all;
    for (const problem_search& each : *problems_) all[each.index()] = each.best();
    return all;
  }

  /// Each result is stored at once, whenever the strategy hears of it.
  void take(std::vector<measured_config> results, search_phase phase) {
    for (measured_config& each : results) {
      note_cost(each);
      each.result = hooks_.keep(each);
      if (!order_) {
        queue_of(each).search().learn(each.values, each.result);
        continue;
      }
      order_->arrive(each);
      while (tell_next_in_order(false)) {
        if (phase == search_phase::asking) order_->top_up(has_deadline());
      }
    }
  }

  bool tell_next_in_order(bool past_gaps) {
    const std::optional<measured_config> next = order_->next_to_tell(past_gaps);
    if (next) queue_of(*next).search().learn(next->values, next->result);
    return next.has_value();
  }

  /// The default config's time includes the problem's set-up, so it says little about the next config's.
  void note_cost(const measured_config& each) {
    problem_queue& own = queue_of(each);
    own.device_seconds += each.seconds;
    if (!each.result.timed() || each.values == own.search().default_config()) return;
    pace_.learn(each);
    if (!planner_ || order_) return;
    for (problem_queue& other : queues_) other.market.offer(each.values);
  }

  problem_queue& queue_of(const measured_config& result) {
    return *std::ranges::find(queues_, result.problem, [](const problem_queue& each) { return each.search().index(); });
  }

  std::list<problem_search>* problems_;
  device_queue* device_;
  pipeline_hooks hooks_;
  compiler_pool* pool_;
  std::vector<problem_queue> queues_;
  device_pace pace_;
  std::optional<compile_planner> planner_;
  std::optional<fixed_order> order_;
  deadlines ends_;
  bool learns_ = false;
  problem_queue* current_ = nullptr;
  int streak_ = 0;
  double choosing_seconds_ = 0;
};

}  // namespace warptune::detail
