// Which kernels and problems a command is about.
#pragma once

#include <string>
#include <vector>

namespace warptune::detail {

struct kernel_selection {
  std::vector<std::string> kernels;  // empty selects all
  std::vector<std::string> sizes;
  std::string include;
};

}  // namespace warptune::detail
