// The coordinator's connection to one agent.
#pragma once

#include <warptune/detail/process/line_channel.hpp>
#include <warptune/detail/tuning/evaluator.hpp>

namespace warptune::detail {

inline json to_wire(const work_account& work) {
  return {work.compiled, work.compiling, work.compile_seconds, work.measuring_seconds, work.set_up_seconds, work.jobs};
}
inline work_account account_from_wire(const json& list) {
  return {list.at(0), list.at(1), list.at(2), list.at(3), list.at(4), list.at(5)};
}

struct agent_link {
  std::string name;  // such as "rank 3"
  line_channel channel;
  work_account account = {};
  std::vector<measured_config> held = {};  // with no results yet
  double silent_seconds = 0;               // while it owes an answer
};

}  // namespace warptune::detail
