// The scheduler. It searches several problems of a kernel at once, and keeps the compilers and the devices busy.
//
// Each problem has a `problem_search`, which holds its strategy and its budget, and a `problem_queue`. A config goes:
//
//     asked for -> compiling -> ready -> on a device -> stored, and told to the strategy
//
// A variant is the compiled code of a config. Configs that differ only in run-time parameters share one, and all
// problems share the kernel's variants. A challenger is any config but the default one.
//
// `run` repeats these steps until nothing is pending:
//
// 1. The `search_clock` gives the phase, which says what may still be started.
// 2. Configs whose compiles have ended become ready, and each problem's initial configs are queued.
// 3. The devices get as many configs as they have room for. The problem that has had the least device time goes first.
//    It sends its default config before all others. Then it sends its ready configs, or picks among the variants that
//    were compiled for other problems.
// 4. The `compile_planner` gives each idle compiler a batch, unless the devices are behind.
// 5. The devices work for a moment. Each result is stored, and its problem's strategy learns from it.
//
// Where nothing needs compiling there is no step 4, and step 3 asks the strategy. In a repeatable search, a
// `fixed_order` asks the strategies, and sets the order of steps 3 and 5.
#pragma once

#include <warptune/detail/schedule/compile_planner.hpp>
#include <warptune/detail/schedule/fixed_order.hpp>
#include <warptune/detail/schedule/search_clock.hpp>

namespace warptune::detail {

class pipeline {
 public:
  /// `pool` is null if nothing needs compiling.
  pipeline(std::list<problem_search>& problems, device_queue& device, pipeline_hooks hooks, compiler_pool* pool,
           const pipeline_options& options)
      : problems_(&problems), device_(&device), hooks_(std::move(hooks)), pool_(pool), throughput_(device) {
    for (problem_search& each : problems) queues_.emplace_back(each, pool);
    learns_ = std::ranges::any_of(queues_, &problem_queue::learns);
    if (pool != nullptr) planner_.emplace(queues_, *pool, device, throughput_, options);
    if (options.repeatable) order_.emplace(queues_, options.most_pending);
  }
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  /// Starts compiles ahead of `run`, while the devices are still in other use. Call it again to keep them going.
  void start_early(double seconds_left) {
    if (!planner_) return;
    planner_->poll(seconds_left);
    queue_initial_configs(search_phase::asking);
    feed_compilers(search_phase::asking);
  }

  void run(const deadlines& ends) {
    ends_ = ends;
    search_clock clock(*problems_, ends, hooks_.now());
    while (true) {
      const double before = hooks_.now();
      search_phase phase = search_phase::interrupted;
      if (!hooks_.interrupted()) phase = clock.phase_at(before);
      feed(phase);
      choosing_seconds_ += hooks_.now() - before;
      if (!awaits_anything(phase)) break;
      if (phase == search_phase::draining && clock.should_yield(hooks_.now())) break;
      take_results(device_->step(best_times()), phase);
      hooks_.show();
    }
    take_results(device_->stop(), search_phase::interrupted);
    while (order_ && tell_next_in_order(/*skip_missing=*/true)) continue;
  }

  /// The time that the strategies and the scheduler took to choose configs.
  double choosing_seconds() const { return choosing_seconds_; }

 private:
  bool has_deadline() const { return ends_.run < HUGE_VAL; }

  /// Steps 2 to 4. The devices are fed before the compilers and again after them, since filling a batch takes a while.
  void feed(search_phase phase) {
    if (planner_) planner_->poll(ends_.kernel - hooks_.now());
    queue_initial_configs(phase);
    if (order_ && (phase == search_phase::asking || any_needs_late_challenger(phase))) order_->top_up(has_deadline());
    feed_devices(phase);
    if (!planner_) return;
    feed_compilers(phase);
    feed_devices(phase);
  }

  /// An initial config is compiled alone, so that the first result comes soon.
  void queue_initial_configs(search_phase phase) {
    for (problem_queue& each : queues_) {
      for (const row& config : each.search().take_initial_configs()) {
        each.initial_configs.insert(config);
        if (order_) {
          order_->add(each, config);
          continue;
        }
        const code_state state = each.add(config);
        if (state == code_state::absent && !has_ended(phase)) pool_->start({config});
      }
    }
  }

  void feed_compilers(search_phase phase) {
    WARPTUNE_ASSERT(planner_.has_value(), "only a pipeline with compilers starts compiles");
    if (order_) {
      if (!has_ended(phase)) planner_->start_asked();
    } else if (phase == search_phase::asking) {
      planner_->start_batches(hooks_.now);
    }
  }

  /// A problem that has had no challenger gets one even when the time is up.
  static bool needs_late_challenger(const problem_queue& queue, search_phase phase) {
    return phase == search_phase::out_of_time && !queue.search().challenged();
  }

  bool any_needs_late_challenger(search_phase phase) const {
    return std::ranges::any_of(queues_, [&](const problem_queue& each) { return needs_late_challenger(each, phase); });
  }

  /// Whether a search that has ended still has to measure a default config or a first challenger.
  bool needs_late_result(search_phase phase) const {
    return any_needs_late_challenger(phase) || std::ranges::any_of(*problems_, &problem_search::awaits_default);
  }

  /// Whether a device or a compiler is at work on something that this search can still use.
  bool awaits_anything(search_phase phase) const {
    if (has_ended(phase)) return device_->pending() > 0 && needs_late_result(phase);
    const bool expects_variants = phase == search_phase::asking && pool_ != nullptr && pool_->compiling() > 0;
    const auto awaits_compile = [&](const problem_queue& each) {
      return !each.compiling.empty() || (expects_variants && each.search().left() > 0);
    };
    return device_->pending() > 0 || std::ranges::any_of(queues_, awaits_compile);
  }

  void feed_devices(search_phase phase) {
    std::uint64_t left = 0;
    for (const problem_queue& each : queues_) left += each.search().left() + each.ready.size() + each.compiling.size();
    const bool sweeping = !learns_ && !has_deadline();
    for (std::size_t room = device_->room(sweeping, left); room > 0; --room) {
      const bool sent = order_ ? send_next_in_order(phase) : send_next_by_device_time(phase);
      if (!sent) break;
    }
  }

  bool send_next_in_order(search_phase phase) {
    if (has_ended(phase) && !needs_late_result(phase)) return false;
    const fixed_order::entry* next = order_->next_to_send();
    if (next == nullptr) return false;
    device_->add(next->asker->search().index(), next->config);
    return true;
  }

  /// The problems in the order of their device time so far, the least first. But the current problem stays first for
  /// some configs in a row, since a change of problem may cost a set-up.
  std::vector<problem_queue*> queues_by_priority() {
    constexpr int longest_streak = 8;
    std::vector<problem_queue*> ranked;
    ranked.reserve(queues_.size());
    for (problem_queue& each : queues_) ranked.push_back(&each);
    std::ranges::stable_sort(ranked, {}, [&](const problem_queue* each) {
      const bool stays_first = each == current_ && streak_ < longest_streak;
      return std::pair(!stays_first, each->device_seconds);
    });
    return ranked;
  }

  bool send_next_by_device_time(search_phase phase) {
    for (problem_queue* each : queues_by_priority()) {
      const std::optional<row> next = next_config(*each, phase);
      if (!next) continue;
      ++streak_;
      if (each != current_) streak_ = 0;
      current_ = each;
      device_->add(each->search().index(), *next);
      return true;
    }
    return false;
  }

  /// Takes the config that a problem should measure next, if it has one.
  std::optional<row> next_config(problem_queue& queue, search_phase phase) {
    const problem_search& search = queue.search();
    if (search.awaits_default() && !queue.default_sent) {
      std::optional<row> default_config = queue.take(search.default_config());
      queue.default_sent = default_config.has_value();
      return default_config;
    }
    const bool is_late = needs_late_challenger(queue, phase);
    if (has_ended(phase) && !is_late) return std::nullopt;
    if (phase != search_phase::draining) {
      std::optional<row> picked = planner_ ? pick_compiled(queue, is_late) : pick_any(queue);
      if (picked) return picked;
    }
    if (queue.ready.empty()) return std::nullopt;
    queue.last_was_ready = true;
    if (planner_) planner_->review_ready(queue);
    return queue.take(queue.ready.front());
  }

  /// Asks the strategy for a config where nothing needs compiling. That is done at the last moment, so that the
  /// strategy knows all results so far. One that learns waits for the default config's time.
  static std::optional<row> pick_any(problem_queue& queue) {
    const problem_search& search = queue.search();
    if (!queue.ready.empty() || search.left() == 0) return std::nullopt;
    if (search.awaits_default() && queue.learns()) return std::nullopt;
    // Without a budget, a config costs time: its launch, and about a millisecond of the engine's own work. Under a
    // budget, a slow config costs as much as a fast one.
    const double best_ms = search.best().time_ms;
    cost_terms terms;
    if (!search.is_budgeted()) terms.device_share = best_ms / (best_ms + 1);
    return queue.selector.ask(terms, 1);
  }

  /// Picks a config that the problem has not asked for, but whose variant is compiled. It picks when the problem has no
  /// ready config. Where measuring is free, picked and ready configs take turns. A sweep, whose order is set in
  /// advance, picks only once it can compile no more.
  std::optional<row> pick_compiled(problem_queue& queue, bool is_late) {
    const bool is_free = planner_->measuring_is_free(queue);
    const bool can_compile = !planner_->compiles_are_over() && !is_late;
    if (!learns_ && can_compile) return std::nullopt;
    const bool is_turn_to_pick = queue.ready.empty() || (is_free && queue.last_was_ready);
    if (!is_turn_to_pick) return std::nullopt;
    queue.last_was_ready = false;
    cost_terms terms = planner_->costs_for(queue);
    if (is_free || !can_compile || queue.has_nothing_to_compile) terms.uncompiled = HUGE_VAL;
    return queue.selector.ask_compiled(terms, planner_->latest_batch_size());
  }

  times_to_beat best_times() const {
    times_to_beat all;
    for (const problem_search& each : *problems_) all[each.index()] = each.best();
    return all;
  }

  /// Step 5. Each result is stored at once, even if a fixed order holds it back from the strategy.
  void take_results(std::vector<measured_config> results, search_phase phase) {
    for (measured_config& each : results) {
      note_measured(each);
      each.result = hooks_.keep(each);
      if (!order_) {
        tell(each);
        continue;
      }
      order_->receive(each);
      while (tell_next_in_order(/*skip_missing=*/false)) {
        if (phase == search_phase::asking) order_->top_up(has_deadline());
      }
    }
  }

  void tell(const measured_config& each) { queue_of(each).search().learn(each.values, each.result); }

  bool tell_next_in_order(bool skip_missing) {
    const std::optional<measured_config> next = order_->next_to_tell(skip_missing);
    if (next) tell(*next);
    return next.has_value();
  }

  /// Accounts for a measurement's device time, and lets the other problems know of a config that has worked.
  void note_measured(const measured_config& each) {
    problem_queue& own = queue_of(each);
    own.device_seconds += each.seconds;
    // The default config's time includes the problem's set-up, so it says little about the next config's.
    if (!each.result.timed() || each.values == own.search().default_config()) return;
    throughput_.learn(each);
    if (!planner_ || order_) return;
    for (problem_queue& other : queues_) other.selector.note_compiled(each.values);
  }

  problem_queue& queue_of(const measured_config& result) {
    const auto index_of = [](const problem_queue& each) { return each.search().index(); };
    const auto found = std::ranges::find(queues_, result.problem, index_of);
    WARPTUNE_ASSERT(found != queues_.end(), "a device gives results only for the problems that are being searched");
    return *found;
  }

  std::list<problem_search>* problems_;
  device_queue* device_;
  pipeline_hooks hooks_;
  compiler_pool* pool_;
  std::vector<problem_queue> queues_;
  device_throughput throughput_;
  std::optional<compile_planner> planner_;  // if there is a pool
  std::optional<fixed_order> order_;        // if the search is repeatable
  deadlines ends_;
  bool learns_ = false;               // some problem's strategy chooses from its results
  problem_queue* current_ = nullptr;  // the problem that sent the latest config
  int streak_ = 0;                    // how many it had sent in a row before that one
  double choosing_seconds_ = 0;
};

}  // namespace warptune::detail
