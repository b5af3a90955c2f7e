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

struct problem_report {
  decision result;
  schema_problem facts;
  std::map<status, std::uint64_t> statuses;
  std::vector<std::string> examples;  // one candidate for each kind of failure
};

}  // namespace warptune::detail
