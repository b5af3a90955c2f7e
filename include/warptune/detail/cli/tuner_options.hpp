// The options that a tuner's commands share.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/cli/table_budget_options.hpp>
#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/process/commit.hpp>
#include <warptune/detail/support/name_choice.hpp>
#include <warptune/detail/tuning/run_options.hpp>

namespace warptune::detail {

inline const option compile_timeout_option = {
    "compile-timeout", "TIME", "When one variant's compile is cut off (default: 15 times the usual, and at least 20s)"};

inline const option timeout_option = {"timeout", "TIME",
                                      "When one launch counts as hung (default: from the default config's time)"};

inline const option validation_time_option = {
    "validation-time", "TIME", "Each config's time for sizes that are not declared (default: from the search's time)"};

inline const option input_list_option = {"list-inputs", "FILE", "Also list the source files that the header rests on"};
inline const option sizes_option = {"sizes", "FILE",
                                    "The sizes in this CSV file instead, with their calls or weights; may repeat"};

inline device_choice read_devices(const arguments& given) {
  device_choice chosen;
  for (const std::string& list : given.all("device")) {
    for (const std::string_view each : split(list, ',')) {
      const std::optional<int> ordinal = to_number<int>(each);
      if (lowered(trimmed(each)) == "all") return {{}, true};
      if (!ordinal || *ordinal < 0 || *ordinal > 1023)
        refuse("--device needs a number, a list such as 0,1, or all; not '{}'", printable(list));
      if (std::ranges::count(chosen.listed, *ordinal) == 0) chosen.listed.push_back(*ordinal);
    }
  }
  return chosen;
}

inline std::vector<std::string> read_kernels(const arguments& given) {
  named_choices declared;
  for (const std::string& each : kernel_names(registered_kernels())) declared.emplace(each, each);
  std::vector<std::string> chosen = given.all("kernel");
  for (std::string& each : chosen) each = only_match(declared, each, "kernel");
  return chosen;
}

inline kernel_selection read_selection(const arguments& given) {
  return {.kernels = read_kernels(given),
          .sizes = given.all("size"),
          .include = given.text("include"),
          .size_files = given.all("sizes"),
          .keys = parse_keys(given.all("key")),
          .records = given.text("records"),
          .jobs = static_cast<std::size_t>(given.count("jobs", 0, 1, 1024)),
          .quiet = given.on("quiet")};
}

inline run_options read_run_options(const arguments& given) {
  run_options options;
  options.devices = read_devices(given);
  options.records = given.text("records");
  options.input_list = given.text("list-inputs");
  options.selection = read_selection(given);
  options.search = {.strategy = given.text("strategy", "auto"),
                    .budget = static_cast<std::uint64_t>(given.count("budget", 0, 1)),
                    .time_seconds = given.seconds("time"),
                    .seed = static_cast<std::uint64_t>(given.count("seed", 1)),
                    .priors = given.all("prior"),
                    .batch = static_cast<std::size_t>(given.count("batch", 0, 1, 100'000)),
                    .transfer = !given.on("no-transfer"),
                    .repeatable = given.on("repeatable"),
                    .measurements = read_measurements(given),
                    .variants = read_variants(given)};
  options.header = read_emit_options(given, given.text("header"));
  options.timeout_seconds = given.seconds("timeout");
  options.compile_timeout_seconds = given.seconds("compile-timeout");
  if (given.has("worker-timeout")) options.worker_timeout_seconds = given.seconds("worker-timeout");
  options.validation_seconds = given.seconds("validation-time");
  options.least_gain = given.percent("min-gain", 2) / 100;
  options.least_occupancy = given.percent("min-occupancy", 0);
  options.jobs = static_cast<std::size_t>(given.count("jobs", 0, 1, 1024));
  options.quiet = given.on("quiet");
  options.retry = given.on("retry");
  options.remeasure = given.on("remeasure");
  options.confirm_only = given.on("confirm-only");
  options.allow_no_device = given.on("allow-no-device");
  return options;
}

inline std::vector<option> with_tour_options(std::vector<option> options) {
  options.insert(options.end(),
                 {{"kernel", "NAME", "Only this kernel; may repeat"},
                  key_option,
                  {"size", "NAME=N,...", "These values of a size instead; may repeat"},
                  sizes_option,
                  {"device", "N", "The device (default: 0)"},
                  {"commit", "TEXT", "What to call this version (default: from git)"},
                  {"pin", "[KERNEL:]NAME=VALUE,...", "As for the header: the config that counts as tuned"},
                  {"tolerance", "PERCENT", "As for the header (default: 2)"},
                  max_configs_option});
  return options;
}

inline std::string read_commit(const arguments& given, const char* source_file) {
  return given.has("commit") ? given.text("commit") : commit_of(source_file);
}

}  // namespace warptune::detail
