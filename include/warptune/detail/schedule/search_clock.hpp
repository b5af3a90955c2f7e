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
  asking,       // strategies are asked for configs
  draining,     // what was asked for is compiled and measured, and nothing new is asked for
  out_of_time,  // a problem still gets its default config and one challenger, if they need no compile
  interrupted,  // a problem still gets its default config
};

/// Whether the search is over, but for the late results that those two phases allow.
inline bool has_ended(search_phase phase) {
  return phase == search_phase::out_of_time || phase == search_phase::interrupted;
}

class search_clock {
 public:
  search_clock(const std::list<problem_search>& problems, const deadlines& ends, double now)
      : problems_(&problems), ends_(ends), started_(now) {}

  /// Problems ask until their share of the time ends. If their first challengers come late, they go on for a tenth as
  /// long as they waited, to try what was compiled for the others.
  search_phase phase_at(double now) {
    if (now >= ends_.run) return search_phase::out_of_time;
    if (!std::ranges::all_of(*problems_, &problem_search::challenged)) asking_until_ = now + 0.1 * (now - started_);
    if (now < ends_.share || now <= asking_until_) return search_phase::asking;
    return search_phase::draining;
  }

  /// Whether a draining search should stop and leave the machine to the next one. It never does before its default
  /// configs are measured. It yields at once to later problems of the kernel, which can use what is still compiling,
  /// and to a later kernel once it has overrun its time by a fifth.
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
