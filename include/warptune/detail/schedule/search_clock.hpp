// Divides a search's time into phases, which say what may still be started.
#pragma once

#include <list>

#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// Moments on the pipeline's clock.
struct deadlines {
  double share = HUGE_VAL;   // these problems have had their part of the time
  double kernel = HUGE_VAL;  // so has the kernel, which makes a later compile useless
  double run = HUGE_VAL;     // nothing is waited for any more
};

enum class search_phase : std::uint8_t {
  asking,
  draining,     // nothing new is asked for
  out_of_time,  // a problem still gets its default config and one challenger, if they need no compile
  interrupted,  // a problem still gets its default config
};

class search_clock {
 public:
  search_clock(const std::list<problem_search>& problems, const deadlines& ends, double now)
      : problems_(&problems), ends_(ends), started_(now) {}

  /// Problems that waited long for their first challengers go on a little, to try what was compiled for the others.
  search_phase phase_at(double now) {
    if (now >= ends_.run) return search_phase::out_of_time;
    if (!std::ranges::all_of(*problems_, &problem_search::challenged)) asking_until_ = now + 0.1 * (now - started_);
    return now < ends_.share || now <= asking_until_ ? search_phase::asking : search_phase::draining;
  }

  /// Whether a draining search makes way. Later problems take over at once, since they can use what is still compiling.
  /// A later kernel waits a little.
  bool hands_over(double now) const {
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
