// The loop of a search, and when it ends. A subclass decides what is measured next.
#pragma once

#include <list>

#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// Moments on the scheduler's clock.
struct deadlines {
  double share = HUGE_VAL;   // these problems have had their part of the time
  double kernel = HUGE_VAL;  // so has the kernel, which makes a later compile useless
  double run = HUGE_VAL;     // nothing is waited for any more
};

struct scheduler_hooks {
  std::function<double()> now;
  std::function<outcome(const measured_config&)> keep;  // stores a result, and gives it as it counts
  std::function<bool()> interrupted;
  std::function<void()> show = [] {};
};

class scheduler {
 public:
  scheduler(std::list<problem_search>& problems, device_queue& device, scheduler_hooks hooks)
      : problems_(&problems), device_(&device), hooks_(std::move(hooks)) {}
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;
  virtual ~scheduler() = default;

  /// Starts what needs no device, ahead of `run`. It may be called again, to keep that going.
  virtual void start_early(double /*seconds_left*/) {}

  void run(const deadlines& ends) {
    ends_ = ends;
    started_ = hooks_.now();
    while (true) {
      const double before = hooks_.now();
      const phase now = phase_at(before);
      const bool busy = feed(now);
      choosing_seconds_ += hooks_.now() - before;
      if (!busy || (now == phase::draining && hands_over())) break;
      take(device_->step(times()));
      hooks_.show();
    }
    take(device_->stop());
  }

  /// The time that the strategies and this took to choose configs.
  double choosing_seconds() const { return choosing_seconds_; }

 protected:
  enum class phase : std::uint8_t {
    asking,
    draining,     // nothing new is asked for
    out_of_time,  // a problem still gets its default config and one challenger, if they need no compile
    interrupted,  // a problem still gets its default config
  };

  /// Gives the device and the compilers what they have room for. False if there is nothing to wait for.
  virtual bool feed(phase now) = 0;
  virtual void note_result(const measured_config& /*result*/) {}

  std::list<problem_search>* problems_;
  device_queue* device_;
  scheduler_hooks hooks_;
  deadlines ends_;

 private:
  /// Problems that waited long for their first challengers go on a little, to try what was compiled for the others.
  phase phase_at(double now) {
    if (hooks_.interrupted()) return phase::interrupted;
    if (now >= ends_.run) return phase::out_of_time;
    if (!std::ranges::all_of(*problems_, &problem_search::challenged)) asking_until_ = now + 0.1 * (now - started_);
    return now < ends_.share || now <= asking_until_ ? phase::asking : phase::draining;
  }

  /// Later problems take over at once, since they can use what is still compiling. A later kernel waits a little.
  bool hands_over() const {
    if (std::ranges::any_of(*problems_, &problem_search::awaits_default)) return false;
    return ends_.share < ends_.kernel || hooks_.now() > ends_.kernel + 0.2 * (ends_.kernel - started_);
  }

  times_to_beat times() const {
    times_to_beat all;
    for (const problem_search& each : *problems_) all[each.index()] = each.best();
    return all;
  }

  void take(const std::vector<measured_config>& results) {
    for (const measured_config& each : results) {
      note_result(each);
      std::ranges::find(*problems_, each.problem, &problem_search::index)->learn(each.values, hooks_.keep(each));
    }
  }

  double started_ = 0;
  double asking_until_ = -HUGE_VAL;
  double choosing_seconds_ = 0;
};

}  // namespace warptune::detail
