// Divides a search's time into phases, which say what may still be started.
#pragma once

#include <list>

#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// Moments on the pipeline's clock.
struct deadlines {
  double share = HUGE_VAL;   // the end of these problems' part of the kernel's time
  double kernel = HUGE_VAL;  // the end of the kernel's time; a compile that ends later is useless
  double run = HUGE_VAL;     // the end of the whole run's time
};

enum class search_phase : std::uint8_t {
  asking,       // strategies are asked for configs
  draining,     // what was asked for is compiled and measured, and nothing new is asked for
  out_of_time,  // a problem still gets its default config and one challenger, if they need no compile
  interrupted,  // a problem still gets its default config, if that needs no compile
};

/// Whether the search is over. The default config and a first challenger may still be measured, as the phase allows.
inline bool has_ended(search_phase phase) {
  return phase == search_phase::out_of_time || phase == search_phase::interrupted;
}

class search_clock {
 public:
  search_clock(const std::list<problem_search>& problems, const deadlines& ends, double now)
      : problems_(&problems), ends_(ends), started_(now) {}

  /// Problems ask until their share of the time ends, and then drain. Asking lasts longer if a problem's first
  /// challenger comes late: until it has come, and then for a tenth of the time that it took. That lets each problem
  /// try the variants that were compiled for the others.
  search_phase phase_at(double now) {
    if (now >= ends_.run) return search_phase::out_of_time;
    if (!std::ranges::all_of(*problems_, &problem_search::challenged)) asking_until_ = now + 0.1 * (now - started_);
    if (now < ends_.share || now <= asking_until_) return search_phase::asking;
    return search_phase::draining;
  }

  /// Whether a draining search should stop and leave the machine to the next one. It yields at once if the kernel has
  /// later problems, which can use what is still compiling. Otherwise it yields once it has overrun its time by a
  /// fifth. It never yields before its default configs are measured.
  bool should_yield(double now) const {
    if (std::ranges::any_of(*problems_, &problem_search::awaits_default)) return false;
    return ends_.share < ends_.kernel || now > ends_.kernel + 0.2 * (ends_.kernel - started_);
  }

 private:
  const std::list<problem_search>* problems_;
  deadlines ends_;
  double started_;
  double asking_until_ = -HUGE_VAL;
};

}  // namespace warptune::detail
