// The coordinator's connection to one agent.
#pragma once

#include <warptune/detail/process/line_channel.hpp>
#include <warptune/detail/tuning/evaluator.hpp>

namespace warptune::detail {

struct agent_link {
  std::string name;  // such as "rank 3"
  line_channel channel;
  queue_depth depths = {};
  std::vector<row> held = {};
  std::size_t wanted = 0;
  double silent_seconds = 0;  // while it owes an answer
};

}  // namespace warptune::detail
