// Which kernels and problems a command is about.
#pragma once

#include <string>
#include <vector>

namespace warptune::detail {

struct kernel_selection {
  std::vector<std::string> kernels;  // empty selects all
  std::vector<std::string> sizes;
  std::string include;
  std::vector<std::string> size_files = {};
  bool as_table = false;          // even sizes in braces are searched together, if there are enough
  std::size_t most_sampled = 12;  // of a table's sizes
};

}  // namespace warptune::detail
