// What tuning one problem came to.
#pragma once

#include <map>

#include <warptune/detail/records/record.hpp>

namespace warptune::detail {

struct search_counts {
  std::uint64_t measured = 0;
  std::uint64_t reused = 0;

  search_counts& operator+=(const search_counts& more) {
    measured += more.measured;
    reused += more.reused;
    return *this;
  }
};

/// Where the time of a run went. Seconds of several compilers or devices are added up.
struct work_account {
  std::uint64_t compiled = 0;
  std::uint64_t compiling = 0;
  double compile_seconds = 0;
  double measuring_seconds = 0;  // in the search, with the set-up
  double set_up_seconds = 0;
  std::uint64_t jobs = 0;

  work_account& operator+=(const work_account& more) {
    compiled += more.compiled;
    compiling += more.compiling;
    compile_seconds += more.compile_seconds;
    measuring_seconds += more.measuring_seconds;
    set_up_seconds += more.set_up_seconds;
    jobs += more.jobs;
    return *this;
  }
};

struct search_extent {
  std::uint64_t tried = 0;
  std::uint64_t configs = 0;
  double late_gain = 0;  // of the best, in the last third of those tried
};

struct problem_report {
  decision result;
  schema_problem facts;
  std::map<status, std::uint64_t> statuses;
  std::vector<std::string> examples;  // one candidate for each kind of failure
  search_extent extent;
};

}  // namespace warptune::detail
