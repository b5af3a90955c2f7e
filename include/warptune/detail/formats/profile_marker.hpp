// How a tuner's `profile` command tells `import` which config it launched: a line that starts with this.
#pragma once

#include <string_view>

namespace warptune::detail {

inline constexpr std::string_view profile_marker = "warptune profile: ";

}  // namespace warptune::detail
