// The local evaluator of a backend whose driver compiles inside the process that launches.
//
// Such a driver does part of its work at the first launch, and its binaries do not carry that along. So several workers
// build side by side, and then take turns to time what they built.
#pragma once

#include <warptune/detail/tuning/local_evaluator.hpp>

namespace warptune::detail {

class prebuilding_evaluator : public local_evaluator {
 public:
  using local_evaluator::local_evaluator;

  /// Each worker holds the problem's buffers, which limits their number.
  void begin(const std::set<std::size_t>& problems) override {
    const double bytes = 1 + (*problems_)[*problems.begin()].buffer_bytes();
    const auto workers = static_cast<std::size_t>(std::clamp(0x1p28 / bytes, 1.0, 4.0));
    supervisors_.resize(std::min(on_->variants.jobs(), workers));
    for (std::unique_ptr<supervisor>& each : supervisors_) each = each ? std::move(each) : make_supervisor();
    local_evaluator::begin(problems);
  }

  /// The workers start together, with the first configs.
  void warm_up() override {}

  std::vector<measured_config> step(const times_to_beat& best) override {
    if (measuring()) return collect();
    if (built_.size() < queue_.size() || !building_.empty()) {
      if (!building_turn_) building_turn_.emplace(shared_);
      build_ahead();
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

  /// Collects the builds that are done, and gives each idle worker the next config to build and try once.
  void build_ahead() {
    const std::size_t problem = *searched_.begin();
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
        each->rehearse(problem, on_->variants.get(queue_[built_.size()].values));
        building_[each.get()] = &built_.emplace_back(build{each.get()});
      } else if (!each->is_set_up(problem)) {
        // A worker with nothing to build starts now all the same, and not while another one times.
        each->rehearse(problem, on_->variants.get(default_config()));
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
  std::optional<device_turn> building_turn_;
};

inline std::unique_ptr<local_evaluator> make_local_evaluator(device_context& on, std::deque<problem_state>& problems,
                                                             device_lock* shared = nullptr) {
  if (on.entry.traits->builds_in_worker) return std::make_unique<prebuilding_evaluator>(on, problems, shared);
  return std::make_unique<local_evaluator>(on, problems, shared);
}

}  // namespace warptune::detail
