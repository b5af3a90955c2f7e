// The prune command.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/upkeep/prune.hpp>

namespace warptune::detail {

inline std::vector<std::string> retired_devices(const prune_summary& summary) {
  std::vector<std::string> texts;
  texts.reserve(summary.retired.devices.size());
  for (const auto& [device, text] : summary.retired.devices) texts.push_back(text);
  return texts;
}

inline std::string prune_text(const prune_summary& summary, const std::string& file, bool dry_run) {
  const auto number = [](std::size_t count) { return static_cast<std::int64_t>(count); };
  const char* retire = dry_run ? "would retire" : "retired";
  std::string text;
  for (const std::string& each : retired_devices(summary))
    text += fmt::format("{} the device {}\n", retire, printable(each));
  for (const std::string& each : summary.retired.kernels)
    text += fmt::format("{} the kernel {}\n", retire, printable(each));
  for (const kernel_id& each : summary.retired.members)
    text += fmt::format("{} the member {}\n", retire, printable(each.text()));
  if (summary.retired_others > 0)
    text += fmt::format("  kept for faults and other devices: {}\n", counted(number(summary.retired_others), "record"));
  if (summary.retired_benchmarks > 0)
    text += fmt::format("  kept as history: {}\n", counted(number(summary.retired_benchmarks), "benchmark"));
  return text + fmt::format("{} {} of {} in {}: from {} to {} bytes\n", dry_run ? "would drop" : "dropped",
                            grouped(number(summary.dropped)), counted(number(summary.dropped + summary.kept), "record"),
                            file, grouped(number(summary.bytes_before)), grouped(number(summary.bytes_after)));
}

inline exit_status run_prune(const arguments& given) {
  const std::string& file = given.files().front();
  prune_options options{.devices = given.all("device"),
                        .kernels = given.all("kernel"),
                        .with_benchmarks = given.on("with-benchmarks"),
                        .dry_run = given.on("dry-run"),
                        .keys = parse_keys(given.all("key"))};
  if (options.with_benchmarks && options.devices.empty() && options.kernels.empty() && options.keys.empty())
    refuse("--with-benchmarks needs a --device, a --kernel or a --key to retire");
  options.table.tolerance = given.percent("tolerance", 2) / 100;
  options.table.most_configs = read_max_configs(given);
  const prune_summary summary = prune_file(file, options);
  json members = json::array();
  for (const kernel_id& each : summary.retired.members) add_kernel(members.emplace_back(), each);
  given.answer({{"dropped", summary.dropped},
                {"kept", summary.kept},
                {"bytes_before", summary.bytes_before},
                {"bytes_after", summary.bytes_after},
                {"retired_devices", retired_devices(summary)},
                {"retired_kernels", summary.retired.kernels},
                {"retired_members", members},
                {"dry_run", options.dry_run}},
               prune_text(summary, file, options.dry_run));
  return exit_status::done;
}

inline command prune_command() {
  return {"prune",
          "RECORDS",
          "Retire devices or kernels, and drop the records that no header, fault or history needs",
          {{"device", "NAME", "Retire this device from every kernel; may repeat"},
           {"kernel", "NAME", "Retire this kernel from every device; may repeat"},
           {"key", "NAME=VALUE,...", "Retire only the members of a family with these keys; may repeat"},
           {"with-benchmarks", "", "Also drop the benchmarks of what is retired"},
           {"dry-run", "", "Say what would go, and change nothing"},
           {"tolerance", "PERCENT", "As for the header (default: 2)"},
           max_configs_option},
          run_prune};
}

}  // namespace warptune::detail
