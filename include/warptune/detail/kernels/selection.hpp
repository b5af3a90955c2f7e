// Which kernels and problems a command is about.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <warptune/detail/records/kernel_id.hpp>

namespace warptune::detail {

/// Hashing a problem's input data runs its fills, so that is done only where a command needs the hash.
enum class catalogue_use : std::uint8_t {
  planning,   // it needs none
  measuring,  // it needs those of the selected kernels
  header,     // it needs every kernel, selected or not
};

struct kernel_selection {
  std::vector<std::string> kernels;  // empty selects all
  std::vector<std::string> sizes;
  std::string include;
  std::vector<std::string> size_files = {};
  bool as_table = false;  // even sizes in braces are searched together, if there are enough
  /// Of a table's sizes, where so many members of its family are selected.
  std::function<std::size_t(std::size_t members)> most_sampled = [](std::size_t) { return std::size_t{12}; };
  fields keys = {};  // that the selected members of families have

  // Which members of a family that is compiled on demand the command needs, and how they are compiled.
  bool needs_selected = true;  // false if it only works on what the records hold
  std::string records = {};
  std::size_t jobs = 0;
  bool quiet = false;

  bool selects(const kernel_id& kernel) const {
    return (kernels.empty() || std::ranges::count(kernels, kernel.name()) > 0) && kernel.has_keys(keys);
  }
};

}  // namespace warptune::detail
