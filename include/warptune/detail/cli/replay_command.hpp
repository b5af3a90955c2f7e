// The replay command, which the warptune command has, and which a tuner has for its own strategies.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/search/strategy.hpp>

namespace warptune::detail {

inline const option strategy_option = {"strategy", "NAME",
                                       "auto, model, exhaustive, random, local or genetic (default: auto)"};
inline const option prior_option = {"prior", "FILE",
                                    "Results of this kernel elsewhere, in any format that import reads; may repeat"};

command replay_command(const std::vector<named_strategy>& own = {});

}  // namespace warptune::detail
