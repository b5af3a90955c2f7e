// Compiles variants as they are asked for: in parallel batches, through the cache, and never losing a batch to one.
#pragma once

#include <sched.h>

#include <deque>
#include <list>

#include <warptune/detail/compile/batch.hpp>

namespace warptune::detail {

inline std::size_t usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : 1;
}

/// Variants come from the files as they are now, and records carry the hash from when the tuner was built.
inline void check_unchanged(const build_info& build) {
  if (scanned(build).all("code").back() != build.one("code")) {
    refuse("{} or a file that it includes or names has changed since this tuner was built; build it again",
           build.one("source"));
  }
}

class variant_compiler {
 public:
  /// `jobs` of 0 takes every core.
  variant_compiler(recipe how, std::size_t jobs)
      : how_(std::move(how)), cache_(how_), jobs_(jobs > 0 ? jobs : usable_cores()) {}
  variant_compiler(const variant_compiler&) = delete;
  variant_compiler& operator=(const variant_compiler&) = delete;

  const recipe& how() const { return how_; }
  std::size_t jobs() const { return jobs_; }
  std::uint64_t compiled() const { return compiled_; }
  bool busy() const { return !running_.empty() || !waiting_.empty(); }

  /// Null until the variant has compiled or failed.
  const compiled_variant* result(const row& values) const {
    const auto found = done_.find(values);
    return found == done_.end() ? nullptr : &found->second;
  }

  /// Starts on those that the cache lacks, shared evenly among the jobs.
  void request(const std::vector<row>& rows) {
    std::vector<row> missing;
    for (const row& each : rows) {
      if (!requested_.insert(each).second) continue;
      if (auto found = cache_.find(each)) {
        done_[each] = std::move(*found);
      } else {
        missing.push_back(each);
      }
    }
    if (missing.empty()) return;
    check_sources();
    enqueue(missing, jobs_ * tiles(missing.size(), jobs_ * how_.largest_batch()));
    poll();
  }

  /// Collects the batches that have ended, and starts those that wait.
  void poll() {
    for (auto each = running_.begin(); each != running_.end();) {
      const bool over = each->ended();
      if (over) collect(*each);
      each = over ? running_.erase(each) : std::next(each);
    }
    for (; running_.size() < jobs_ && !waiting_.empty(); waiting_.pop_front())
      running_.emplace_back(how_, cache_, waiting_.front());
  }

  void wait_a_moment() {
    ::usleep(2000);
    poll();
  }

  /// Stops all compiles that have not ended.
  void cancel() {
    running_.clear();
    waiting_.clear();
    std::erase_if(requested_, [&](const row& each) { return !done_.contains(each); });
  }

  /// Waits for the variant, and compiles it again if its module has been deleted meanwhile.
  const compiled_variant& get(const row& values) {
    if (const compiled_variant* old = result(values);
        old != nullptr && old->failure.empty() && !file_exists(old->module)) {
      done_.erase(values);
      requested_.erase(values);
    }
    request({values});
    while (result(values) == nullptr) wait_a_moment();
    return *result(values);
  }

 private:
  void enqueue(const std::vector<row>& rows, std::size_t batches) {
    const auto at = [&](std::size_t part) {
      return rows.begin() + static_cast<std::ptrdiff_t>(tiles(rows.size() * part, batches));
    };
    for (std::size_t part = 0; part < batches; ++part) {
      if (at(part) != at(part + 1)) waiting_.emplace_back(at(part), at(part + 1));
    }
  }

  void check_sources() const {
    if (how_.build.one("compiler").empty())
      refuse("compiling variants needs the compiler and flags that warptune_add_tuning gives a tuner");
    if (compiler_stamp(how_.build) != how_.build.one("compiler_stamp")) {
      refuse("the compiler {} is gone or has changed since this tuner was built; build it again",
             how_.build.one("compiler"));
    }
    check_unchanged(how_.build);
  }

  /// A failure that names no variant may be the build's own. Then no variant is to blame, and none may be recorded.
  void check_empty_batch() {
    if (std::exchange(sound_, true)) return;
    batch empty(how_, cache_, {});
    while (!empty.ended()) ::usleep(2000);
    if (!empty.succeeded())
      refuse("the compiler fails even with no variant:\n{}\n{}", joined(how_.command(1), " "),
             empty.log().substr(0, 2000));
  }

  void finish(const row& values, const compiled_variant& made) {
    cache_.store(values, made);
    done_[values] = made;
    ++compiled_;
  }

  void collect(batch& ended) {
    check_sources();
    const std::vector<row>& rows = ended.rows();
    if (ended.succeeded()) {
      const std::vector<compiled_variant> made = ended.harvest();
      for (std::size_t slot = 0; slot < rows.size(); ++slot) finish(rows[slot], made[slot]);
      return;
    }
    std::map<std::size_t, std::string> blamed = ended.blamed();
    if (blamed.empty()) check_empty_batch();
    if (blamed.empty() && rows.size() == 1) {
      const std::string words = first_error(ended.log());
      blamed[0] = words.empty() ? "the compiler ended without a word" : words;
      if (ended.unlucky()) {
        done_[rows[0]] = {blamed[0], "", "", {}, {}, false};
        return;
      }
    }
    std::vector<row> rest;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      if (blamed.contains(slot)) finish(rows[slot], {blamed[slot], "", "", {}, {}});
      if (!blamed.contains(slot)) rest.push_back(rows[slot]);
    }
    enqueue(rest, rest.size() == rows.size() ? 2 : 1);
  }

  recipe how_;
  variant_cache cache_;
  std::size_t jobs_;
  std::set<row> requested_;
  std::map<row, compiled_variant> done_;
  std::deque<std::vector<row>> waiting_;
  std::list<batch> running_;
  std::uint64_t compiled_ = 0;
  bool sound_ = false;
};

}  // namespace warptune::detail
