// Which kernels and problems a command is about.
#pragma once

#include <string>
#include <vector>

#include <warptune/detail/records/kernel_id.hpp>

namespace warptune::detail {

struct kernel_selection {
  std::vector<std::string> kernels;  // empty selects all
  std::vector<std::string> sizes;
  std::string include;
  std::vector<std::string> size_files = {};
  bool as_table = false;          // even sizes in braces are searched together, if there are enough
  std::size_t most_sampled = 12;  // of a table's sizes
  fields keys = {};               // that the selected members of families have

  bool selects(const kernel_id& kernel) const {
    return (kernels.empty() || std::ranges::count(kernels, kernel.name()) > 0) && kernel.has_keys(keys);
  }
};

}  // namespace warptune::detail
