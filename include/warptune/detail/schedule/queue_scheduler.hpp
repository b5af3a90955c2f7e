// Searches one problem by keeping the device's queue full. Whatever has to be compiled, the queue's owner compiles.
#pragma once

#include <warptune/detail/schedule/scheduler.hpp>

namespace warptune::detail {

class queue_scheduler : public scheduler {
 public:
  /// `compiles` says that a config may have to wait for a compiler.
  queue_scheduler(std::list<problem_search>& problem, device_queue& device, scheduler_hooks hooks, bool compiles)
      : scheduler(problem, device, std::move(hooks)), compiles_(compiles) {}

 private:
  bool feed(phase now) override {
    problem_search& problem = problems_->front();
    const bool owed = now == phase::out_of_time && !compiles_ && !problem.challenged();
    device_->add(problem.index(), problem.take_openings());
    if (now == phase::asking || owed) {
      // A strategy that learns starts from the default config's time, unless compilers would wait for that.
      const bool waits = problem.awaits_default() && problem.driver().learns() && !compiles_;
      const bool sweeping = !problem.driver().learns() && ends_.run == HUGE_VAL;
      if (!waits) device_->add(problem.index(), problem.ask(device_->room(sweeping, problem.left())));
    }
    return device_->pending() > 0 && (now <= phase::draining || owed || problem.awaits_default());
  }

  bool compiles_;
};

}  // namespace warptune::detail
