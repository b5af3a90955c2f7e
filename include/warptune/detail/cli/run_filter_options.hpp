// The options that choose among the runs of a record file.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/records/runs.hpp>

namespace warptune::detail {

inline const option key_option = {"key", "NAME=VALUE,...", "Only the members of a family with these keys; may repeat"};

inline std::vector<option> with_run_filter(std::vector<option> options) {
  options.insert(options.end(), {{"kernel", "NAME", "Take only this kernel's results"},
                                 key_option,
                                 {"device", "NAME", "Take only the devices of this name or architecture"},
                                 {"size", "NAME=N,...", "Take only problems with these sizes"},
                                 {"cache", "cold|warm", "Take only this mode"}});
  return options;
}

inline run_filter read_run_filter(const arguments& given) {
  run_filter filter{.kernel = given.text("kernel"),
                    .device = given.text("device"),
                    .cache = lowered(given.text("cache")),
                    .sizes = parse_fields(joined(given.all("size"), ","), "--size"),
                    .keys = parse_keys(given.all("key"))};
  for (const field& each : filter.sizes) parse_count(scalar_text(each.value), "--size " + printable(each.name));
  return filter;
}

}  // namespace warptune::detail
