// Reads the kernels of a user's file, whatever its kind.
#pragma once

#include <warptune/detail/binary/binaries.hpp>
#include <warptune/detail/binary/kernel_name.hpp>
#include <warptune/detail/binary/ptxas_log.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

/// Empty for a binary that has no machine code for a GPU.
inline std::vector<kernel_resources> inspect_bytes(const std::string& bytes) {
  if (is_binary(bytes)) return read_binary(bytes);
  std::vector<kernel_resources> all = ptxas_log::read(normalized_text(bytes));
  if (all.empty())
    refuse("it is neither a binary from nvcc nor a log with the lines of ptxas -v; compile with -Xptxas -v");
  return all;
}

inline std::vector<kernel_resources> inspect_file(const std::string& file) {
  const std::string bytes = read_unzipped(file);
  try {
    return inspect_bytes(bytes);
  } catch (const error& failure) {
    refuse("{}: {}", file, failure.what());
  }
}

}  // namespace warptune::detail
