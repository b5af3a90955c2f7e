// The local evaluator of a backend whose driver compiles inside the process that launches.
//
// Such a driver does part of its work at the first launch, and its binaries do not carry that along. So several workers
// build side by side, and then take turns to time what they built.
#pragma once

#include <warptune/detail/tuning/local_evaluator.hpp>

namespace warptune::detail {

inline constexpr std::size_t most_building_workers = 4;
inline constexpr double most_building_bytes = 0x1p28;  // in the buffers of all workers

/// How many configs are built before the first of them is timed. Only a sweep loses nothing by a long round.
inline std::size_t build_round(const search_options& search, std::size_t jobs, bool sweeping) {
  if (search.batch > 0) return search.batch;
  return sweeping ? 16 * jobs : 2 * std::min(jobs, most_building_workers);
}

class prebuilding_evaluator : public local_evaluator {
 public:
  using local_evaluator::local_evaluator;

  /// Each worker holds the problems' buffers, which limits their number.
  void begin(const std::set<std::size_t>& problems) override {
    double bytes = 1;
    for (const std::size_t each : problems) bytes += (*problems_)[each].buffer_bytes();
    const auto workers =
        static_cast<std::size_t>(std::clamp<double>(most_building_bytes / bytes, 1, most_building_workers));
    supervisors_.resize(std::min(on_->variants.jobs(), workers));
    for (std::unique_ptr<supervisor>& each : supervisors_) each = each ? std::move(each) : make_supervisor();
    local_evaluator::begin(problems);
  }

  /// The workers start together, with the first configs.
  void warm_up(std::size_t /*problem*/, std::function<void()> /*work*/) override {}

  std::size_t room(bool sweeping, std::uint64_t /*left*/) override {
    return pending() == 0 ? build_round(on_->options.search, on_->variants.jobs(), sweeping) : 0;
  }

  std::vector<measured_config> step(const times_to_beat& best) override {
    std::vector<measured_config> results = measuring() ? collect() : start_next(best);
    for (measured_config& each : results) each.seconds += build_seconds_each_;
    return results;
  }

  std::vector<measured_config> stop() override {
    for (const auto& [busy, unfinished] : std::exchange(building_, {})) busy->restart();
    built_.clear();
    building_turn_.reset();
    return local_evaluator::stop();
  }

 private:
  struct build {
    supervisor* place;
    outcome rehearsal = {};
  };

  /// Builds until the whole round is built, and then times its next config.
  std::vector<measured_config> start_next(const times_to_beat& best) {
    if (queue_.empty()) return {};
    if (built_.size() < queue_.size() || !building_.empty()) {
      if (!building_turn_) start_round();
      build_ahead();
      build_seconds_each_ = round_watch_.seconds() / static_cast<double>(queue_.size());
      return {};
    }
    building_turn_.reset();
    measured_config asked = std::move(queue_.front());
    queue_.pop_front();
    const build next = std::move(built_.front());
    built_.pop_front();
    // Any other failure may be a neighbour's doing, so it has to show again with the device to itself.
    if (next.rehearsal.state == status::pruned || next.rehearsal.state == status::compile_error)
      return {{asked.problem, asked.values, next.rehearsal}};
    return measure(std::move(asked), *next.place, best);
  }

  void start_round() {
    on_->variants.check_source();
    building_turn_.emplace(shared_);
    round_watch_ = {};
    started_.clear();
  }

  /// Collects the builds that are done, and gives each idle worker the next config to build and try once.
  void build_ahead() {
    const std::size_t first_problem = queue_.front().problem;
    for (const std::unique_ptr<supervisor>& each : supervisors_) {
      if (const auto busy = building_.find(each.get()); busy != building_.end()) {
        std::optional<outcome> result;
        try {
          result = each->result(0);
        } catch (const error&) {
          if (supervisors_.size() == 1) throw;
          return do_without(each.get());
        }
        if (!result) continue;
        if (busy->second != nullptr) busy->second->rehearsal = std::move(*result);
        building_.erase(busy);
      }
      if (built_.size() < queue_.size()) {
        const measured_config& next = queue_[built_.size()];
        each->rehearse(next.problem, on_->variants.get(next.values));
        started_.insert(each.get());
        building_[each.get()] = &built_.emplace_back(build{each.get()});
      } else if (started_.insert(each.get()).second && !each->is_set_up(first_problem)) {
        // A worker with nothing to build starts now all the same, and not while another one times.
        each->rehearse(first_problem, on_->variants.get(default_config()));
        building_[each.get()] = nullptr;
      }
    }
    ::usleep(2000);
  }

  /// A worker that cannot start may only have found the device full, or open to one process alone.
  void do_without(supervisor* failed) {
    building_.erase(failed);
    std::erase_if(supervisors_, [&](const auto& each) { return each.get() == failed; });
    for (build& each : built_) each.place = each.place == failed ? supervisors_.front().get() : each.place;
  }

  std::deque<build> built_;  // for the front of the queue
  std::map<supervisor*, build*> building_;
  std::set<supervisor*> started_;  // in this round
  std::optional<device_turn> building_turn_;
  stopwatch round_watch_;
  double build_seconds_each_ = 0;  // in the latest round
};

inline std::unique_ptr<local_evaluator> make_local_evaluator(device_context& on, std::deque<problem_state>& problems,
                                                             device_lock* shared = nullptr) {
  if (on.entry.traits->builds_in_worker) return std::make_unique<prebuilding_evaluator>(on, problems, shared);
  return std::make_unique<local_evaluator>(on, problems, shared);
}

}  // namespace warptune::detail
