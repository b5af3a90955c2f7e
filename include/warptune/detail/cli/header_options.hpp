// The command-line options that shape a header, shared by the tuners and the warptune command.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/quality_text.hpp>

namespace warptune::detail {

inline const option include_option = {
    "include", "HEADER", "What the header includes for the config's struct (default: found from the source)"};

inline const option max_configs_option = {"max-configs", "N", "The most configs in a device's table (default: 12)"};

inline std::size_t read_max_configs(const arguments& given) {
  return static_cast<std::size_t>(given.count("max-configs", 0, 1, 64));
}

/// Those that decide what a table holds.
inline std::vector<option> with_table_options(std::vector<option> options) {
  options.insert(
      options.end(),
      {{"pin", "[KERNEL[<KEY=VALUE,...>]:]NAME=VALUE,...", "Put this config in the header, whatever the records say"},
       {"tolerance", "PERCENT", "How much slower a size may be so that it shares a config (default: 2)"},
       max_configs_option,
       {"cache", "cold|warm",
        "Whether caches are emptied before each launch (default: cold on a GPU, warm on the CPU)"},
       {"allow-simulated", "", "For tests: accept times from a simulated device"}});
  return options;
}

inline std::vector<option> with_header_options(std::vector<option> options) {
  options.insert(
      options.end(),
      {{"namespace", "NAME", "The header's namespace (default: its file's name)"},
       {"defines", "FILE", "Also write one config as #define lines, for a kernel written with macros"},
       {"strict", "", "Fail if a winner is stale, missing or still to be validated, or a config has a fault"}});
  return with_table_options(std::move(options));
}

inline emit_options read_emit_options(const arguments& given, const std::string& header) {
  emit_options options{header, given.text("namespace"), given.all("pin"), given.on("strict"), {}};
  options.table = {given.percent("tolerance", 2) / 100, lowered(given.text("cache")), given.on("allow-simulated"),
                   read_max_configs(given)};
  options.defines = given.text("defines");
  if (given.has("cache") && options.table.cache != "cold" && options.table.cache != "warm") {
    refuse("--cache needs cold or warm, not '{}'", given.text("cache"));
  }
  for (const std::string& written : {header, options.defines}) {
    if (!written.empty() && given.has("records") && same_file(written, given.text("records")))
      refuse("a header and --records name the same file");
  }
  namespace_for(options);
  return options;
}

inline void report_header(const arguments& given, const std::string& header, const emit_summary& summary) {
  json tables = json::array();
  std::string text;
  for (const learned_table& each : summary.learned) {
    tables.push_back(quality_json(each));
    text += quality_text(each);
  }
  given.answer({{"header", header},
                {"changed", summary.changed},
                {"entries", summary.entries},
                {"stale", summary.stale_entries},
                {"tables", tables}},
               text + fmt::format("{} {}\n", summary.changed ? "wrote" : "kept", header));
}

}  // namespace warptune::detail
