// The options that choose among the runs of a record file.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/records/runs.hpp>

namespace warptune::detail {

inline const option key_option = {"key", "NAME=VALUE,...", "Only the members of a family with these keys; may repeat"};

inline std::vector<option> with_run_filter(std::vector<option> options) {
  options.insert(options.end(), {{"kernel", "NAME", "Take only this kernel's results"},
                                 key_option,
                                 {"device", "TEXT", "Take only devices with this in their name"},
                                 {"size", "NAME=N,...", "Take only problems with these sizes"},
                                 {"cache", "cold|warm", "Take only this mode"}});
  return options;
}

inline run_filter read_run_filter(const arguments& given) {
  return {given.text("kernel"), given.text("device"), lowered(given.text("cache")),
          parse_fields(joined(given.all("size"), ","), "--size"), parse_keys(given.all("key"))};
}

}  // namespace warptune::detail
