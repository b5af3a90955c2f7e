// Compiles a kernel's variants into the cache, with no device.
#pragma once

#include <warptune/detail/compile/batch_size.hpp>
#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/search/sweep.hpp>
#include <warptune/detail/tuning/progress.hpp>
#include <warptune/detail/tuning/search_inputs.hpp>

namespace warptune::detail {

struct fill_options {
  std::uint64_t budget = 0;  // variants of each kernel; 0 is no limit
  std::uint64_t seed = 1;
  double least_occupancy = 0;
  bool quiet = false;
};

struct fill_report {
  std::uint64_t compiled = 0;
  std::uint64_t cached = 0;  // before this run
  std::uint64_t failed = 0;  // of both
  bool whole = false;        // no config that can launch is left
};

/// Takes the configs of all problems in turns, each in the order of `--strategy random`.
class cache_filler {
 public:
  cache_filler(const kernel_entry& entry, const device_info& device, variant_source& variants, fill_options options)
      : entry_(&entry), variants_(&variants), options_(options) {
    for (const problem_summary& each : entry.problems) {
      const description& problem = problems_.emplace_back(describe(entry.kernel, each.sizes));
      const search_space& space =
          spaces_.emplace_back(searched_space(entry.kernel, problem, device, options.least_occupancy));
      orders_.emplace_back(&space, shuffled_points(space, options.seed));
      most_ = std::max(most_, space.size());
    }
    if (options.budget > 0) most_ = std::min(most_, options.budget);
  }

  /// `end` is on the steady clock.
  fill_report run(double end, const std::string& title) && {
    progress shown(title, options_.quiet);
    const double limit = end < HUGE_VAL ? end - steady_seconds() : 0;
    variant_compiler& compiler = *variants_->compiler();
    while (steady_seconds() < end && !interrupt_watch::interrupted()) {
      for (const code_change& each : variants_->poll()) report_.failed += each.state == code_state::failed ? 1U : 0U;
      while (variants_->idle_jobs() > 0 && start_batch(end - steady_seconds())) {
      }
      if (variants_->compiling() == 0) break;
      compiler.wait_a_moment();
      if (shown.due()) {
        shown.show({compiler.compiled() + report_.cached, compiler.compiled(), most_, limit, "", variants_->compiling(),
                    compiler.compiled()});
      }
    }
    report_.compiled = compiler.compiled();
    report_.whole = variants_->compiling() == 0 && !next_config();
    return report_;
  }

 private:
  /// One whose variant has not come up before.
  std::optional<row> next_config() {
    if (seen_.empty()) return *seen_.insert(entry_->kernel.space().default_config).first;
    while (!orders_.empty()) {
      const std::optional<point> next = orders_.front().second.next();
      row values = next ? variants_->variant_of(orders_.front().first->values_of(*next)) : row{};
      if (next) orders_.push_back(orders_.front());
      orders_.pop_front();
      if (next && seen_.insert(values).second) return values;
    }
    return std::nullopt;
  }

  bool start_batch(double seconds_left) {
    const std::uint64_t left = std::max(most_, seen_.size() + 1) - seen_.size();
    const std::size_t size = batch_size(*variants_, {false, left, 0, seconds_left});
    std::vector<row> batch;
    while (batch.size() < size && (options_.budget == 0 || seen_.size() < options_.budget)) {
      const std::optional<row> next = next_config();
      if (!next) break;
      const code_state state = variants_->state_of(*next);
      if (state == code_state::absent) batch.push_back(*next);
      if (state >= code_state::ready && !entry_->kernel.is_built_in(*next)) ++report_.cached;
      if (state == code_state::failed) ++report_.failed;
    }
    variants_->start(batch);
    return !batch.empty();
  }

  const kernel_entry* entry_;
  variant_source* variants_;
  fill_options options_;
  std::deque<description> problems_;
  std::deque<search_space> spaces_;
  std::deque<std::pair<const search_space*, shuffled_points>> orders_;
  std::set<row> seen_;
  std::uint64_t most_ = 0;
  fill_report report_;
};

}  // namespace warptune::detail
