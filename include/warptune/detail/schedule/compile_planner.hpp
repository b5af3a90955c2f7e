// Gives each compiler that comes free a batch of the variants that the problems ask for, and balances the compilers
// against the devices.
#pragma once

#include <span>

#include <warptune/detail/compile/batch_size.hpp>
#include <warptune/detail/schedule/device_pace.hpp>
#include <warptune/detail/schedule/pipeline_options.hpp>
#include <warptune/detail/schedule/problem_queue.hpp>

namespace warptune::detail {

class compile_planner {
 public:
  compile_planner(std::span<problem_queue> queues, compiler_pool& pool, const device_queue& device,
                  const device_pace& pace, const pipeline_options& options)
      : queues_(queues),
        pool_(&pool),
        device_(&device),
        pace_(&pace),
        options_(options),
        has_spare_compiles_(options.times_beside_compilers && options.most_variants == SIZE_MAX),
        learns_(
            std::ranges::any_of(queues, [](const problem_queue& each) { return each.search().driver().learns(); })) {
    note(pool.variants());
  }

  /// Takes in the compiles that have ended. `seconds_left` is the time after which another is of no use.
  void poll(double seconds_left) {
    seconds_left_ = seconds_left;
    note(pool_->poll());
  }

  /// Asks the strategies for configs to compile.
  void start_batches(const std::function<double()>& now) {
    while (options_.most_variants > 0 && pool_->idle_jobs() > 0 && !device_is_behind() && !worth_waiting(now())) {
      std::size_t size = batch_size(*pool_, demand());
      if (size == 0 && has_nothing_to_show()) size = 1;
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

  /// Shares the configs that were asked for already among the idle jobs.
  void start_asked() {
    if (pool_->idle_jobs() == 0) return;
    std::vector<row> absent;
    const std::size_t most = pool_->idle_jobs() * pool_->largest_batch();
    for (const problem_queue& each : queues_) {
      for (const row& config : each.compiling) {
        if (absent.size() < most && pool_->state_of(config) == code_state::absent) add_variant(absent, config);
      }
    }
    while (!absent.empty() && pool_->idle_jobs() > 0) {
      const auto size = static_cast<std::ptrdiff_t>((absent.size() - 1) / pool_->idle_jobs() + 1);
      pool_->start({absent.begin(), absent.begin() + size});
      absent.erase(absent.begin(), absent.begin() + size);
    }
  }

  bool compiles_are_over() const {
    return options_.most_variants == 0 ||
           (pool_->costs().known() && pool_->costs().seconds_for(1) > demand().seconds_left);
  }

  /// Where no budget counts measurements and they hold no compiler up, a compiled variant is worth trying at any size.
  bool measures_freely(const problem_queue& each) const {
    return options_.times_beside_compilers && !each.search().rationed();
  }

  /// What a config costs if its variant is compiled, and if it is not.
  price_terms prices_for(const problem_queue& each) const {
    price_terms terms{.absent = compile_price(each)};
    if (!pool_->costs().known()) return terms;
    const double launch_seconds = 1e-3 * each.search().best().time_ms / static_cast<double>(device_->devices());
    terms.device_share = launch_seconds / (launch_seconds + seconds_for_each_variant());
    return terms;
  }

  /// Has the cores work for devices that are the limit. The configs that wait are ranked again by the latest results,
  /// and the worst are withdrawn, which makes room for the compilers to offer better ones.
  void review_waiting(problem_queue& each) {
    constexpr std::size_t least_kept = 2;
    constexpr std::uint64_t most_withdrawn_for_each_result = 3;
    if (!pool_->costs().known() || !pace_->known() || backlog_in_rounds() < 0.1) return;
    each.rank_ready(prices_for(each));
    if (!has_spare_compiles_) return;
    while (each.ready.size() > least_kept && each.can_withdraw() && backlog_in_rounds() > 0.7 &&
           each.withdrawn < most_withdrawn_for_each_result * each.search().done()) {
      each.withdraw_last();
    }
  }

  /// The size of the latest batch.
  std::size_t batch() const { return batch_; }

 private:
  void note(const std::vector<code_change>& changes) {
    if (changes.empty()) return;
    for (problem_queue& each : queues_) {
      each.refile();
      if (options_.repeatable) continue;
      for (const code_change& change : changes) each.market.note(change);
    }
  }

  std::size_t backlog() const {
    std::size_t all = device_->pending();
    for (const problem_queue& each : queues_) all += each.ready.size();
    return all;
  }

  /// The time that the devices need for what waits, over the time that a batch takes to compile.
  double backlog_in_rounds() const {
    return static_cast<double>(backlog()) * pace_->seconds_each() / pool_->costs().seconds_for(batch_);
  }

  /// The time from one variant to the next, while all jobs are busy.
  double seconds_for_each_variant() const {
    return pool_->costs().seconds_for(batch_) / static_cast<double>(batch_ * pool_->jobs());
  }

  /// A compile's price in measurements. Under a budget a measurement is never free, and a fixed price does well in
  /// replays.
  double compile_price(const problem_queue& each) const {
    if (each.search().rationed()) return 10;
    if (!pool_->costs().known() || !pace_->known()) return 3;
    return 1 + std::min(seconds_for_each_variant() / pace_->seconds_each(), 30.0);
  }

  /// Such a search tries even what seems too slow to compile in time.
  bool has_nothing_to_show() const {
    const auto challenged = [](const problem_queue& each) { return each.search().challenged(); };
    return pool_->compiling() == 0 && backlog() == 0 && !std::ranges::all_of(queues_, challenged);
  }

  /// With more waiting than the device can measure while a batch compiles, compiling more gains nothing.
  bool device_is_behind() const {
    if (!pace_->known() || !pool_->costs().known()) return backlog() > 64;
    return backlog() > 4096 || backlog_in_rounds() > 1;
  }

  /// Under a budget, only a part of it is asked for at once, so that the rest is spent on what that part has shown.
  std::uint64_t room_in(const problem_queue& each) const {
    const problem_search& search = each.search();
    std::uint64_t most = 8 + 2 * pool_->jobs() * (learns_ ? std::max<std::size_t>(batch_, 2) : 1024);
    if (learns_ && search.rationed()) most = std::min(most, std::max<std::uint64_t>(8, search.total() / 3));
    if (options_.most_pending > 0) most = options_.most_pending;
    return each.nothing_left ? 0 : std::min(search.left(), most - std::min(most, search.pending()));
  }

  batch_demand demand() const {
    batch_demand made{learns_};
    std::size_t pending = 0;
    for (const problem_queue& each : queues_) {
      made.left = learns_ ? made.left + room_in(each) : std::max(made.left, room_in(each));
      made.results = std::max(made.results, each.search().done());
      pending += each.search().pending();
    }
    made.seconds_left = seconds_left_ - pace_->seconds_each() * static_cast<double>(pending);
    return made;
  }

  /// Results that are about to come make for better proposals, so a job waits for them, but only for a moment.
  bool worth_waiting(double now) {
    if (backlog() == 0 || (!learns_ && options_.times_beside_compilers)) return false;
    if (!options_.times_beside_compilers && device_->devices() == 1) return true;
    if (!idle_since_) idle_since_ = now;
    return now - *idle_since_ < 0.08 * pool_->costs().seconds_for(batch_);
  }

  /// The problems take turns. A config that needs no compile goes to the device instead.
  std::vector<row> fill_batch() {
    std::vector<row> batch;
    while (batch.size() < batch_ && !device_is_behind()) {
      problem_queue& asker = *std::ranges::min_element(
          queues_, {}, [&](const problem_queue& each) { return room_in(each) > 0 ? each.turns : UINT64_MAX; });
      if (room_in(asker) == 0) break;
      ++asker.turns;
      price_terms terms = prices_for(asker);
      if (measures_freely(asker)) terms.ready = HUGE_VAL;  // the device picks among those itself
      const std::optional<row> config = asker.market.ask(terms, batch_);
      asker.nothing_left = !config;
      if (!config) continue;
      const std::size_t were_ready = asker.ready.size();
      if (asker.hold(*config) && add_variant(batch, *config)) {
        for (problem_queue& each : queues_) each.market.note({*config, code_state::compiling});
      }
      if (learns_ && asker.ready.size() > were_ready && (batch.empty() || asker.ready.size() > 8)) break;
    }
    return batch;
  }

  /// False if the batch has a config with the same code.
  bool add_variant(std::vector<row>& batch, const row& config) const {
    const auto has_same_code = [&](const row& other) {
      for (std::size_t d = 0; d < config.size(); ++d) {
        if (config[d] != other[d] && pool_->shapes_code(d)) return false;
      }
      return true;
    };
    if (std::ranges::any_of(batch, has_same_code)) return false;
    batch.push_back(config);
    return true;
  }

  std::span<problem_queue> queues_;
  compiler_pool* pool_;
  const device_queue* device_;
  const device_pace* pace_;
  pipeline_options options_;
  bool has_spare_compiles_;  // which hold no measurement up, and count against no limit
  bool learns_;
  double seconds_left_ = HUGE_VAL;
  std::size_t batch_ = 1;
  std::optional<double> idle_since_;
};

}  // namespace warptune::detail
