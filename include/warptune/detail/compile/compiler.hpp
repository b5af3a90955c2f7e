// Compiles variants as they are asked for: in parallel batches, through the cache, and never losing a batch to one.
#pragma once

#include <deque>
#include <list>

#include <warptune/detail/compile/batch.hpp>
#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/compile/source_form_policy.hpp>
#include <warptune/detail/compile/source_watch.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

inline constexpr double longest_compile_seconds = 1800;

struct compile_limits {
  std::size_t jobs = 0;                              // 0 takes every core
  double timeout_seconds = longest_compile_seconds;  // for one variant; 0 follows the usual time
  bool retry = false;                                // failures in the cache do not count
};

class variant_compiler {
 public:
  variant_compiler(recipe how, compile_limits limits)
      : how_(std::move(how)), cache_(how_, limits.retry), limits_(limits), forms_(how_, false) {
    if (limits_.jobs == 0) limits_.jobs = usable_cores();
    compile_profile learnt = cache_.profile();
    forms_ = source_form_policy(how_, learnt.cheap_form_fails);
    costs_ = compile_costs(std::move(learnt.samples), how_.expected_cost_ratio());
  }
  variant_compiler(const variant_compiler&) = delete;
  variant_compiler& operator=(const variant_compiler&) = delete;

  ~variant_compiler() {
    try {
      if (compiled_ == 0) return;
      cache_.store(compile_profile{costs_.samples(), forms_.cheap_form_fails()});
      if (trim_cache(cache_.folder().parent_path(), cache_bytes_, cache_.folder()) > 0)
        warn("the compile cache is too small for this kernel's variants; WARPTUNE_CACHE_SIZE raises its limit");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run tries again
    }
  }

  const recipe& how() const { return how_; }
  const compile_costs& costs() const { return costs_; }
  std::size_t jobs() const { return limits_.jobs; }
  void set_jobs(std::size_t jobs) { limits_.jobs = jobs; }
  std::size_t busy_jobs() const { return running_.size() + waiting_.size(); }
  std::size_t idle_jobs() const { return jobs() - std::min(jobs(), busy_jobs()); }
  std::size_t largest_batch() const { return forms_.largest_batch(); }
  const std::set<row>& compiling() const { return compiling_; }
  std::uint64_t compiled() const { return compiled_; }

  /// How many samples this run has added to the costs.
  std::size_t timed_batches() const { return timed_batches_; }

  /// The time of all runs of the compiler, added up.
  double busy_seconds() const {
    return std::accumulate(running_.begin(), running_.end(), ended_seconds_,
                           [](double total, const batch& each) { return total + each.seconds(); });
  }

  /// Null unless the variant has compiled or failed, now or in the cache.
  const compiled_variant* result(const row& values) {
    const auto serves = [&](const compiled_variant& made) { return made.as_built || !forms_.needs_whole(values); };
    if (const auto found = done_.find(values); found != done_.end()) {
      if (serves(found->second)) return &found->second;
      done_.erase(found);
    }
    auto cached = compiling_.contains(values) ? std::nullopt : cache_.find(values);
    return cached && serves(*cached) ? &(done_[values] = std::move(*cached)) : nullptr;
  }

  const std::map<row, compiled_variant>& results() {
    if (!std::exchange(listed_, true)) done_.merge(cache_.list(50'000));
    return done_;
  }

  /// The variants that have ended since the last call.
  std::vector<row> take_ended() { return std::exchange(ended_, {}); }

  /// Starts on those that are absent, in about `batches` runs. 0 shares them evenly among the jobs.
  void request(const std::vector<row>& rows, std::size_t batches = 0) {
    std::vector<row> missing;
    for (const row& each : rows) {
      const bool known = done_.contains(each);
      if (result(each) == nullptr && compiling_.insert(each).second) missing.push_back(each);
      if (!known && done_.contains(each)) ended_.push_back(each);  // another tuner may just have cached it
    }
    if (missing.empty()) return;
    sources_.check_with_compiler(how_.build);
    enqueue(missing, batches > 0 ? batches : jobs() * tiles(missing.size(), jobs() * largest_batch()));
    poll();
  }

  /// From now on, these variants count as compiled only in the form that the build itself gives them. While every job
  /// is busy, they join others of their kind.
  void request_as_built(const std::vector<row>& rows) {
    for (const row& each : rows) forms_.require_whole(each);
    request(rows);
    const auto is_whole = [this](const std::vector<row>& waiting) { return forms_.needs_whole(waiting); };
    while (waiting_.size() > 1 && is_whole(waiting_.back()) && is_whole(waiting_[waiting_.size() - 2])) {
      std::ranges::copy(waiting_.back(), std::back_inserter(waiting_[waiting_.size() - 2]));
      waiting_.pop_back();
    }
  }

  /// A variant has failed in the cheaper form of its source, and not as it is built.
  void disable_cheap_form() { forms_.disable_cheap_form(); }

  /// A variant that cannot be done without is given all the time there is.
  void spare(const row& values) {
    spared_.insert(values);
    if (cut_off_.erase(values) > 0) done_.erase(values);
  }

  /// Collects the batches that have ended, and starts those that wait.
  void poll() {
    if (paused_) return;
    for (auto each = running_.begin(); each != running_.end();) {
      const bool ended = each->ended();
      if (!ended && each->seconds() <= limit_for(each->rows())) {
        ++each;
        continue;
      }
      ended_seconds_ += each->seconds();
      ended ? collect(*each) : cut_off(*each);
      each = running_.erase(each);
    }
    while (running_.size() < jobs() && !waiting_.empty()) {
      const std::vector<row> next = std::move(waiting_.front());
      waiting_.pop_front();
      if (const std::size_t largest = forms_.largest_batch(next); next.size() > largest) {
        enqueue(next, tiles(next.size(), largest));
      } else {
        const source_form form = forms_.form_for(next);
        running_.emplace_back(how_, cache_, next, form, forms_.prologue());
      }
    }
  }

  /// Compilers that were paused go on at once.
  void wait_a_moment() {
    if (!paused_) ::usleep(2000);
    pause(false);
    poll();
  }

  /// Holds the compilers still, so that they cannot disturb code that is timed on the CPU.
  void pause(bool now) {
    if (std::exchange(paused_, now) == now) return;
    for (batch& each : running_) each.pause(now);
  }

  /// Stops all compiles that have not ended.
  void cancel() {
    ended_seconds_ = busy_seconds();
    running_.clear();
    waiting_.clear();
    compiling_.clear();
  }

  /// Waits for the variant. Its module can be loaded from then on, whatever becomes of the cache.
  const compiled_variant& get(const row& values) {
    while (true) {
      for (request({values}); result(values) == nullptr; request({values})) wait_a_moment();
      compiled_variant& made = done_.at(values);
      if (!made.failure.empty()) return made;
      if (std::optional<std::string> module = cache_.loadable(made.module)) {
        made.module = std::move(*module);
        return made;
      }
      done_.erase(values);
    }
  }

  /// The modules that `get` has given last as long as a copy of this.
  const module_copies& modules() const { return cache_.copies(); }

 private:
  void enqueue(const std::vector<row>& rows, std::size_t batches) {
    const auto at = [&](std::size_t part) {
      return rows.begin() + static_cast<std::ptrdiff_t>(tiles(rows.size() * part, batches));
    };
    for (std::size_t part = 0; part < batches; ++part) {
      if (at(part) != at(part + 1)) waiting_.emplace_back(at(part), at(part + 1));
    }
  }

  /// A failure that names no variant may be the build's own. Then no variant is to blame, and none may be recorded.
  void check_empty_batch() {
    if (std::exchange(sound_, true)) return;
    batch empty(how_, cache_, {}, source_form::whole, "");
    while (!empty.ended() && empty.seconds() < longest_compile_seconds) ::usleep(2000);
    if (!empty.succeeded())
      refuse("the compiler fails even with no variant:\n{}\n{}", joined(how_.command(false), " "),
             empty.log().substr(0, 2000));
  }

  /// A batch has room for one variant at the limit, and for the others at twice the usual time.
  double limit_for(const std::vector<row>& rows) const {
    double one = limits_.timeout_seconds;
    // Costs from the cache alone may be those of a faster machine.
    if (one == 0 && costs_.known()) one = std::max(20.0, 15 * costs_.seconds_for(1)) * (costs_.seen_here() ? 1 : 10);
    if (one == 0) one = longest_compile_seconds;
    if (rows.size() == 1 && spared_.contains(rows.front())) one = std::max(one, longest_compile_seconds);
    return one + 2 * costs_.each_seconds() * static_cast<double>(rows.size() - 1);
  }

  /// It is not cached, since the next run may allow more time.
  void cut_off(const batch& slow) {
    const std::vector<row>& rows = slow.rows();
    if (rows.size() > 1) return enqueue(rows, std::min<std::size_t>(rows.size(), 8));
    cut_off_.insert(rows.front());
    const std::string usual = costs_.known() ? ", where " + time_text(1e3 * costs_.seconds_for(1)) + " is usual" : "";
    finish(rows.front(),
           {fmt::format("its compile was cut off after {}{}; --retry with a --compile-timeout gives it more",
                        time_text(1e3 * limit_for(rows)), usual),
            "",
            "",
            {},
            {}},
           false);
  }

  void finish(const row& values, const compiled_variant& made, bool cached = true) {
    if (!made.failure.empty()) forms_.note_failure(values);
    if (cached) cache_.store(values, made);
    compiled_ += cached ? 1 : 0;
    done_[values] = made;
    compiling_.erase(values);
    ended_.push_back(values);
  }

  void collect(batch& ended) {
    sources_.check_with_compiler(how_.build);
    if (!ended.succeeded()) return collect_failure(ended);
    const std::vector<row>& rows = ended.rows();
    const std::vector<compiled_variant> made = ended.harvest();
    for (std::size_t slot = 0; slot < rows.size(); ++slot) finish(rows[slot], made[slot]);
    forms_.note_success(ended.form(), rows);
    if (!ended.timed_well()) return;
    costs_.learn({rows, std::max(ended.seconds(), 1e-3)});
    ++timed_batches_;
  }

  /// A failure in a cheaper form may be that form's own. Where the log names variants, only those are in doubt.
  void try_whole(const std::vector<row>& rows, const std::map<std::size_t, std::string>& blamed) {
    std::vector<row> suspects;
    std::vector<row> rest;
    for (std::size_t slot = 0; slot < rows.size(); ++slot)
      (blamed.empty() || blamed.contains(slot) ? suspects : rest).push_back(rows[slot]);
    forms_.suspect(suspects);
    enqueue(suspects, 1);
    enqueue(rest, 1);
  }

  void collect_failure(batch& ended) {
    const std::vector<row>& rows = ended.rows();
    const bool repeated = ended.form() == source_form::repeated;
    if (repeated && contains(ended.log(), "too much global constant data")) {
      forms_.halve(rows.size());
      return enqueue(rows, 2);
    }
    std::map<std::size_t, std::string> blamed = ended.blamed();
    const bool unlucky = ended.unlucky();
    if (!unlucky && ended.form() != source_form::whole) return try_whole(rows, blamed);
    if (blamed.empty() && !forms_.cheap_form_has_compiled()) check_empty_batch();
    if (blamed.empty() && rows.size() == 1) {
      const std::string words = first_error(ended.log());
      blamed[0] = words.empty() ? "the compiler ended without a word; is the temporary folder (TMPDIR) full?" : words;
    }
    std::vector<row> rest;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      if (blamed.contains(slot))
        finish(rows[slot], {blamed[slot], "", "", {}, {}, !unlucky, true, ended.reads()}, !unlucky);
      if (!blamed.contains(slot)) rest.push_back(rows[slot]);
    }
    enqueue(rest, rest.size() == rows.size() ? 2 : 1);
  }

  recipe how_;
  variant_cache cache_;
  std::int64_t cache_bytes_ = cache_limit_bytes();
  compile_limits limits_;
  source_form_policy forms_;
  compile_costs costs_;
  source_watch sources_{how_.compiles_members};
  std::set<row> compiling_;
  std::set<row> spared_;
  std::set<row> cut_off_;
  std::map<row, compiled_variant> done_;
  std::vector<row> ended_;
  std::deque<std::vector<row>> waiting_;
  std::list<batch> running_;
  std::uint64_t compiled_ = 0;
  std::size_t timed_batches_ = 0;
  double ended_seconds_ = 0;
  bool sound_ = false;
  bool listed_ = false;
  bool paused_ = false;
};

}  // namespace warptune::detail
