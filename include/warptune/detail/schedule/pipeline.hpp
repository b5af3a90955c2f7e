// Searches several problems of a kernel at once, and keeps every compiler busy while the device measures.
//
// A job that comes free gets a new batch at once, and a config is measured as soon as its variant is there. Each
// problem may also try the variants that were compiled for the others.
#pragma once

#include <deque>
#include <set>

#include <warptune/detail/compile/batch_size.hpp>
#include <warptune/detail/schedule/config_market.hpp>
#include <warptune/detail/schedule/scheduler.hpp>

namespace warptune::detail {

struct pipeline_options {
  bool times_beside_compilers = true;
  std::size_t most_pending = 0;  // for each problem; 0 leaves it to the machine and the budget
  std::size_t most_variants =
      SIZE_MAX;  // that the strategies may have compiled; after those, only compiled ones are tried
};

class pipeline : public scheduler {
 public:
  pipeline(std::list<problem_search>& problems, device_queue& device, scheduler_hooks hooks, compiler_pool& pool,
           pipeline_options options)
      : scheduler(problems, device, std::move(hooks)), pool_(&pool), options_(options) {
    for (problem_search& each : problems) lanes_.push_back({config_market(each, pool)});
    learns_ = std::ranges::any_of(problems, [](const problem_search& each) { return each.driver().learns(); });
    note(pool.variants());
  }

  void start_early(double seconds_left) override {
    ends_.kernel = hooks_.now() + seconds_left;
    note(pool_->poll());
    open(true);
    start_batches();
  }

 private:
  struct lane {
    config_market market;
    std::deque<row> compiling = {};
    std::deque<row> ready = {};
    std::uint64_t turns = 0;  // at asking for a compile
    double device_seconds = 0;
    bool took_own = false;      // the last that it measured was from `ready`
    bool nothing_left = false;  // to compile

    problem_search& search() const { return market.search(); }
  };

  bool feed(phase now) override {
    note(pool_->poll());
    open(now <= phase::draining);
    if (device_->idle()) feed_device(now);
    if (now == phase::asking) start_batches();
    if (device_->idle()) feed_device(now);
    if (device_->pending() > 0 || now > phase::draining) return device_->pending() > 0;
    const bool more_to_come = now == phase::asking && pool_->compiling() > 0;
    return std::ranges::any_of(lanes_, [&](const lane& each) {
      return !each.compiling.empty() || (more_to_come && each.search().left() > 0);
    });
  }

  void note(const std::vector<code_change>& changes) {
    if (changes.empty()) return;
    for (lane& each : lanes_) {
      for (const code_change& change : changes) each.market.note(change);
      for (row& config : std::exchange(each.compiling, {})) hold(each, std::move(config));
    }
  }

  /// Files a config under the state of its variant. True if that is absent.
  bool hold(lane& owner, row config) {
    const code_state state = pool_->state_of(config);
    (state >= code_state::ready ? owner.ready : owner.compiling).push_back(std::move(config));
    return state == code_state::absent;
  }

  void open(bool may_compile) {
    for (lane& each : lanes_) {
      for (const row& config : each.search().take_openings()) {
        if (hold(each, config) && may_compile) pool_->start({config});
      }
    }
  }

  /// Where no budget counts measurements and they hold no compiler up, a compiled variant is worth trying at any size.
  bool measures_freely(const lane& each) const { return options_.times_beside_compilers && !each.search().rationed(); }

  /// A compile's price in measurements. Under a budget a measurement is never free, and a fixed price does well in
  /// replays.
  double compile_price(const lane& each) const {
    if (each.search().rationed()) return 10;
    if (!pool_->costs().known() || measured_ == 0) return 3;
    const double each_seconds = pool_->costs().seconds_for(batch_) / static_cast<double>(batch_ * pool_->jobs());
    return 1 + std::min(each_seconds / measure_seconds(), 30.0);
  }

  double measure_seconds() const { return measured_ == 0 ? 0 : measuring_seconds_ / static_cast<double>(measured_); }

  std::size_t backlog() const {
    std::size_t all = device_->pending();
    for (const lane& each : lanes_) all += each.ready.size();
    return all;
  }

  /// With more waiting than the device can measure while a batch compiles, compiling more gains nothing.
  bool device_is_behind() const {
    const std::size_t waiting = backlog();
    if (measured_ == 0 || !pool_->costs().known()) return waiting > 64;
    return waiting > 4096 || static_cast<double>(waiting) * measure_seconds() > pool_->costs().seconds_for(batch_);
  }

  /// Under a budget, only a part of it is asked for at once, so that the rest is spent on what that part has shown.
  std::uint64_t room_in(const lane& each) const {
    const problem_search& search = each.search();
    std::uint64_t most = 8 + 2 * pool_->jobs() * (learns_ ? std::max<std::size_t>(batch_, 2) : 1024);
    if (learns_ && search.rationed()) most = std::min(most, std::max<std::uint64_t>(8, search.total() / 3));
    if (options_.most_pending > 0) most = options_.most_pending;
    return each.nothing_left ? 0 : std::min(search.left(), most - std::min(most, search.pending()));
  }

  batch_demand demand() const {
    batch_demand made{learns_};
    std::size_t pending = 0;
    for (const lane& each : lanes_) {
      made.left = learns_ ? made.left + room_in(each) : std::max(made.left, room_in(each));
      made.results = std::max(made.results, each.search().done());
      pending += each.search().pending();
    }
    made.seconds_left = ends_.kernel - hooks_.now() - measure_seconds() * static_cast<double>(pending);
    return made;
  }

  bool compiles_are_over() const {
    return options_.most_variants == 0 ||
           (pool_->costs().known() && pool_->costs().seconds_for(1) > demand().seconds_left);
  }

  /// Results that are about to come make for better proposals, so a job waits for them, but only for a moment.
  bool worth_waiting() {
    if (backlog() == 0 || (!learns_ && options_.times_beside_compilers)) return false;
    if (!options_.times_beside_compilers) return true;
    if (!idle_since_) idle_since_ = hooks_.now();
    return hooks_.now() - *idle_since_ < 0.08 * pool_->costs().seconds_for(batch_);
  }

  void start_batches() {
    while (options_.most_variants > 0 && pool_->idle_jobs() > 0 && !device_is_behind() && !worth_waiting()) {
      std::size_t size = batch_size(*pool_, demand());
      // A search with nothing to show tries even what seems too slow.
      if (size == 0 && pool_->compiling() == 0 && backlog() == 0 &&
          !std::ranges::all_of(*problems_, &problem_search::challenged))
        size = 1;
      if (size == 0) break;
      batch_ = std::min(size, options_.most_variants);
      const std::vector<row> batch = fill_batch();
      if (batch.empty()) {
        idle_since_.reset();
        break;
      }
      options_.most_variants -= batch.size();
      pool_->start(batch);
    }
    if (pool_->idle_jobs() == 0) idle_since_.reset();
  }

  /// The problems take turns. A config that needs no compile goes to the device instead.
  std::vector<row> fill_batch() {
    std::vector<row> batch;
    while (batch.size() < batch_ && !device_is_behind()) {
      lane& asker = *std::ranges::min_element(
          lanes_, {}, [&](const lane& each) { return room_in(each) > 0 ? each.turns : UINT64_MAX; });
      if (room_in(asker) == 0) break;
      ++asker.turns;
      const price_terms terms =
          measures_freely(asker) ? price_terms{HUGE_VAL, 1} : price_terms{1, compile_price(asker)};
      const std::optional<row> config = asker.market.ask(terms, batch_);
      asker.nothing_left = !config;
      if (!config) continue;
      const std::size_t were_ready = asker.ready.size();
      if (hold(asker, *config) &&
          std::ranges::none_of(batch, [&](const row& other) { return same_code(other, *config); })) {
        batch.push_back(*config);
        for (lane& each : lanes_) each.market.note({*config, code_state::compiling});
      }
      if (learns_ && asker.ready.size() > were_ready && (batch.empty() || asker.ready.size() > 8)) break;
    }
    return batch;
  }

  bool same_code(const row& a, const row& b) const {
    for (std::size_t d = 0; d < a.size(); ++d) {
      if (a[d] != b[d] && pool_->shapes_code(d)) return false;
    }
    return true;
  }

  /// The device stays with a problem for some configs, since a change may cost a set-up.
  void feed_device(phase now) {
    std::vector<lane*> order;
    order.reserve(lanes_.size());
    for (lane& each : lanes_) order.push_back(&each);
    std::ranges::stable_sort(
        order, {}, [&](const lane* each) { return each == current_ && streak_ < 8 ? -1 : each->device_seconds; });
    for (lane* each : order) {
      const std::optional<row> next = next_for(*each, now);
      if (!next) continue;
      streak_ = std::exchange(current_, each) == each ? streak_ + 1 : 0;
      sent_at_ = hooks_.now();
      return device_->add(each->search().index(), {*next});
    }
  }

  /// What a problem asked for itself, and what it picks among the compiled variants, go in turns.
  std::optional<row> next_for(lane& asker, phase now) {
    const problem_search& search = asker.search();
    if (search.awaits_default()) {
      const auto found = std::ranges::find(asker.ready, search.default_config());
      if (found == asker.ready.end()) return std::nullopt;
      asker.ready.erase(found);
      return search.default_config();
    }
    const bool owed = now == phase::out_of_time && !search.challenged();
    if (now > phase::draining && !owed) return std::nullopt;
    // A sweep keeps to its own order for as long as it can compile.
    const bool picks = now != phase::draining && (learns_ || compiles_are_over() || owed);
    if (picks && (asker.ready.empty() || (asker.took_own && measures_freely(asker)))) {
      const bool only_ready = measures_freely(asker) || compiles_are_over() || owed || asker.nothing_left;
      asker.took_own = false;
      if (auto pick = asker.market.ask_ready({1, only_ready ? HUGE_VAL : compile_price(asker)}, batch_)) return pick;
    }
    if (asker.ready.empty()) return std::nullopt;
    asker.took_own = true;
    row next = std::move(asker.ready.front());
    asker.ready.pop_front();
    return next;
  }

  /// The default config's time includes the problem's set-up, so it says little about the next config's.
  void note_result(const measured_config& each) override {
    const double seconds = hooks_.now() - sent_at_;
    current_->device_seconds += seconds;
    if (each.result.time_ms <= 0 || each.values == current_->search().default_config()) return;
    measuring_seconds_ += seconds;
    ++measured_;
    for (lane& other : lanes_) other.market.offer(each.values);
  }

  compiler_pool* pool_;
  pipeline_options options_;
  std::vector<lane> lanes_;
  bool learns_ = false;
  std::size_t batch_ = 1;
  std::optional<double> idle_since_;
  lane* current_ = nullptr;
  int streak_ = 0;
  double sent_at_ = 0;
  double measuring_seconds_ = 0;
  std::uint64_t measured_ = 0;
};

}  // namespace warptune::detail
