// What a worker process is given for each problem: the plan of its session.
#pragma once

#include <array>

#include <warptune/detail/measure/answer_cache.hpp>
#include <warptune/detail/measure/candidate.hpp>

namespace warptune::detail {

using answer_caches = std::array<answer_cache, 2>;  // for the tuned and the ragged sizes

struct session_plan {
  description tuned;
  std::optional<description> ragged = {};  // the same problem at sizes that fit no tile
  candidate default_config = {};
  std::string default_text = {};
  cache_mode cache = cache_mode::warm;
  std::shared_ptr<answer_caches> answers = {};  // null if each worker may draw other inputs
};

}  // namespace warptune::detail
