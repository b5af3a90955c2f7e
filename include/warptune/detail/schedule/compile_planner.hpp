// Decides what the compilers work on, and keeps them in step with the devices.
//
// A compiler job that comes free gets a batch of variants, which the problems take turns to ask for. It gets none while
// the devices have enough to measure for as long as a batch takes, since a config that is chosen later is chosen from
// more results.
#pragma once

#include <span>

#include <warptune/detail/compile/batch_size.hpp>
#include <warptune/detail/schedule/device_throughput.hpp>
#include <warptune/detail/schedule/pipeline_options.hpp>
#include <warptune/detail/schedule/problem_queue.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

class compile_planner {
 public:
  compile_planner(std::span<problem_queue> queues, compiler_pool& pool, const device_queue& device,
                  const device_throughput& throughput, const pipeline_options& options)
      : queues_(queues),
        pool_(&pool),
        device_(&device),
        throughput_(&throughput),
        options_(options),
        variants_left_(options.most_variants),
        learns_(std::ranges::any_of(queues, &problem_queue::learns)) {
    note(pool.variants());
  }

  /// Takes in the compiles that have ended. A new compile is of use only if it ends within `seconds_left`.
  void poll(double seconds_left) {
    seconds_left_ = seconds_left;
    note(pool_->poll());
  }

  /// Asks the strategies for configs, and starts a batch of their variants on each idle job.
  void start_batches(const std::function<double()>& now) {
    while (variants_left_ > 0 && pool_->idle_jobs() > 0 && !device_is_behind() && !should_wait_for_results(now())) {
      std::size_t size = batch_size(*pool_, demand());
      // An idle search that has no challenger yet compiles one variant, even if that seems too slow to end in time.
      if (size == 0 && is_idle_without_challenger()) size = 1;
      if (size == 0) break;
      batch_size_ = std::min(size, variants_left_);
      const std::vector<row> batch = fill_batch();
      if (batch.empty()) {
        idle_since_.reset();
        break;
      }
      WARPTUNE_ASSERT(batch.size() <= variants_left_, "a batch stays within the limit on variants");
      variants_left_ -= batch.size();
      pool_->start(batch);
    }
    if (pool_->idle_jobs() == 0) idle_since_.reset();
  }

  /// Shares the configs that were asked for already among the idle jobs. It asks no strategy.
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
      const std::ptrdiff_t size = tiles(std::ssize(absent), pool_->idle_jobs());
      pool_->start({absent.begin(), absent.begin() + size});
      absent.erase(absent.begin(), absent.begin() + size);
    }
  }

  /// Whether the limit on variants or the time left rules out any further compile.
  bool compiles_are_over() const {
    if (variants_left_ == 0) return true;
    return pool_->costs().known() && pool_->costs().seconds_for(1) > demand().seconds_left;
  }

  /// Whether a measurement costs the problem nothing: no budget counts it, and no compiler has to pause for it. Then
  /// every compiled variant is worth trying on the problem.
  bool measuring_is_free(const problem_queue& each) const {
    return options_.times_beside_compilers && !each.search().is_budgeted();
  }

  /// What a config costs this problem if its variant is compiled, and if it is not.
  cost_terms costs_for(const problem_queue& each) const {
    cost_terms terms{.uncompiled = compile_cost(each)};
    if (!pool_->costs().known()) return terms;
    const double launch_seconds = 1e-3 * each.search().best().time_ms / static_cast<double>(device_->devices());
    terms.device_share = launch_seconds / (launch_seconds + seconds_per_variant());
    return terms;
  }

  /// Ranks a problem's ready configs by the latest results, once the backlog takes a tenth of a batch's compile time.
  /// If it takes over 70%, the worst are withdrawn, so that the compilers do not stop and can work on better configs.
  void review_ready(problem_queue& each) {
    constexpr std::size_t least_kept = 2;
    constexpr std::uint64_t most_withdrawn_per_result = 3;
    if (!knows_speeds() || backlog_in_batch_times() < 0.1) return;
    each.rank_ready(costs_for(each));
    const bool compiling_is_free = options_.times_beside_compilers && options_.most_variants == SIZE_MAX;
    if (!compiling_is_free) return;
    const std::uint64_t most_withdrawn = most_withdrawn_per_result * each.search().done();
    while (each.ready.size() > least_kept && each.can_withdraw() && each.withdrawn < most_withdrawn) {
      if (backlog_in_batch_times() <= 0.7) break;
      each.withdraw_last();
    }
  }

  std::size_t latest_batch_size() const { return batch_size_; }

 private:
  void note(const std::vector<code_change>& changes) {
    if (changes.empty()) return;
    for (problem_queue& each : queues_) {
      each.refresh();
      if (options_.repeatable) continue;
      for (const code_change& change : changes) each.selector.note(change);
    }
  }

  bool knows_speeds() const { return pool_->costs().known() && throughput_->known(); }

  /// How many configs are compiled and have no result yet.
  std::size_t backlog() const {
    std::size_t all = device_->pending();
    for (const problem_queue& each : queues_) all += each.ready.size();
    return all;
  }

  /// The time that the devices need for the backlog, over the time that a batch takes to compile.
  double backlog_in_batch_times() const {
    const double backlog_seconds = static_cast<double>(backlog()) * throughput_->seconds_per_result();
    return backlog_seconds / pool_->costs().seconds_for(batch_size_);
  }

  /// The time from one variant to the next, while all jobs are busy.
  double seconds_per_variant() const {
    return pool_->costs().seconds_for(batch_size_) / static_cast<double>(batch_size_ * pool_->jobs());
  }

  /// What a config that needs a compile costs, in measurements: its own measurement, and as many as the devices could
  /// take in one variant's compile time. Under a budget the cost is a constant, which has done well in replays.
  double compile_cost(const problem_queue& each) const {
    if (each.search().is_budgeted()) return 10;
    if (!knows_speeds()) return 3;
    return 1 + std::min(seconds_per_variant() / throughput_->seconds_per_result(), 30.0);
  }

  bool is_idle_without_challenger() const {
    const auto has_challenger = [](const problem_queue& each) { return each.search().challenged(); };
    return pool_->compiling() == 0 && backlog() == 0 && !std::ranges::all_of(queues_, has_challenger);
  }

  /// Whether more configs wait than the devices can measure while a batch compiles. Compiling more then gains nothing.
  bool device_is_behind() const {
    if (!knows_speeds()) return backlog() > 64;
    return backlog() > 4096 || backlog_in_batch_times() > 1;
  }

  /// How many configs a problem may have asked for without having their results.
  std::uint64_t most_pending(const problem_search& search) const {
    if (options_.most_pending > 0) return options_.most_pending;
    if (!learns_) return 8 + 2 * pool_->jobs() * 1024;
    const std::uint64_t two_batches_per_job = 8 + 2 * pool_->jobs() * std::max<std::size_t>(batch_size_, 2);
    if (!search.is_budgeted()) return two_batches_per_job;
    // Only a part of a budget is asked for at once, so that the rest is spent on what that part has shown.
    return std::min(two_batches_per_job, std::max<std::uint64_t>(8, search.total() / 3));
  }

  /// How many more configs a problem may ask for now.
  std::uint64_t room_in(const problem_queue& each) const {
    if (each.has_nothing_to_compile) return 0;
    const problem_search& search = each.search();
    const std::uint64_t most = most_pending(search);
    return std::min(search.left(), most - std::min(most, search.pending()));
  }

  batch_demand demand() const {
    batch_demand made{.learns = learns_};
    std::size_t pending = 0;
    for (const problem_queue& each : queues_) {
      if (learns_) {
        made.left += room_in(each);
      } else {
        made.left = std::max(made.left, room_in(each));  // sweeps of several problems ask for the same variants
      }
      made.results = std::max(made.results, each.search().done());
      pending += each.search().pending();
    }
    made.seconds_left = seconds_left_ - throughput_->seconds_per_result() * static_cast<double>(pending);
    return made;
  }

  /// Whether an idle job should wait for the backlog's results, which make for better choices. It waits for a small
  /// part of a batch's time, or for the whole backlog if the only device cannot measure beside a compiler. A sweep has
  /// no use for results, so it waits only where a compiler would disturb the timing.
  bool should_wait_for_results(double now) {
    if (backlog() == 0) return false;
    if (!learns_ && options_.times_beside_compilers) return false;
    if (!options_.times_beside_compilers && device_->devices() == 1) return true;
    if (!idle_since_) idle_since_ = now;
    return now - *idle_since_ < 0.08 * pool_->costs().seconds_for(batch_size_);
  }

  /// Of the problems that may ask for a config, the one that has had the fewest turns. Null if none may.
  problem_queue* next_to_ask() const {
    problem_queue* next = nullptr;
    for (problem_queue& each : queues_) {
      if (room_in(each) == 0) continue;
      if (next == nullptr || each.compile_turns < next->compile_turns) next = &each;
    }
    return next;
  }

  /// Has the problems take turns at asking for a config, and gives those that need a compile. The others become ready.
  std::vector<row> fill_batch() {
    std::vector<row> batch;
    while (batch.size() < batch_size_ && !device_is_behind()) {
      problem_queue* asker = next_to_ask();
      if (asker == nullptr) break;
      ++asker->compile_turns;
      cost_terms terms = costs_for(*asker);
      if (measuring_is_free(*asker)) terms.compiled = HUGE_VAL;  // the pipeline picks among those for the devices
      const std::optional<row> config = asker->selector.ask(terms, batch_size_);
      asker->has_nothing_to_compile = !config;
      if (!config) continue;

      const code_state state = asker->add(*config);
      if (state == code_state::absent && add_variant(batch, *config)) {
        for (problem_queue& each : queues_) each.selector.note({.variant = *config, .state = code_state::compiling});
      }
      // A strategy that learns should see the results of its ready configs before it chooses many more.
      const bool has_enough_ready = batch.empty() || asker->ready.size() > 8;
      if (learns_ && has_compile_ended(state) && has_enough_ready) break;
    }
    return batch;
  }

  /// Adds a config to a batch. Returns false, and adds nothing, if the batch has a config of the same variant.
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
  const device_throughput* throughput_;
  pipeline_options options_;
  std::size_t variants_left_;
  bool learns_;  // some problem's strategy chooses from its results
  double seconds_left_ = HUGE_VAL;
  std::size_t batch_size_ = 1;        // of the latest batch
  std::optional<double> idle_since_;  // when a job began to wait for results
};

}  // namespace warptune::detail
