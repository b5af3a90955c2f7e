// Reads any file of results, whichever tool wrote it, as records.
#pragma once

#include <warptune/detail/records/record.hpp>

namespace warptune::detail {

class record_lines;

/// Each replaces what the file says, unless it is empty.
struct import_options {
  std::string kernel = {};
  std::string device = {};
  int arch = 0;
  fields problem = {};
  bool tells_parameters = false;  // a column of measurements that passed for one should not go unseen
  std::string stem = {};          // stands for the name of a file that is not called KERNEL__DEVICE
  std::string commit = {};
  bool for_header = false;                       // the files may hold no result, and their order must not matter
  std::optional<std::string_view> content = {};  // of the one file, if the caller has read it already
};

std::string stem_of(const std::string& file);

/// Adds the file's records to `lines`, and gives the number of its results.
std::size_t import_file(record_lines& lines, const std::string& file, const import_options& options = {});

/// Reads any files of results.
record_set load_records(const std::vector<std::string>& files, const import_options& options = {});

}  // namespace warptune::detail
