// What every warptune program shares: subcommands, options, help, and errors as exit statuses.
#pragma once

#define CXXOPTS_NO_REGEX               // halves the time to compile it
#define CXXOPTS_VECTOR_DELIMITER '\0'  // a file's name may hold a comma
#include <cxxopts.hpp>

#include <csignal>
#include <functional>

#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/json.hpp>
#include <warptune/detail/support/units.hpp>

namespace warptune::detail {

struct option {
  std::string name;
  std::string value;  // what help calls the value; empty for a switch
  std::string help;
};

/// A command's parsed arguments. Values stay text, so that each reader can word its own complaint.
class arguments {
 public:
  explicit arguments(const cxxopts::ParseResult& parsed) : files_(parsed.unmatched()) {
    for (const auto& each : parsed.arguments()) values_.emplace_back(each.key(), each.value());
  }

  const std::vector<std::string>& files() const { return files_; }
  bool has(std::string_view name) const { return !all(name).empty(); }
  bool on(std::string_view name) const { return has(name) && text(name) != "false"; }

  std::vector<std::string> all(std::string_view name) const {
    std::vector<std::string> found;
    for (const auto& [key, value] : values_) {
      if (key == name) found.push_back(value);
    }
    return found;
  }

  std::string text(std::string_view name, const std::string& fallback = "") const {
    return has(name) ? all(name).back() : fallback;
  }

  std::string required(std::string_view name) const {
    if (text(name).empty()) refuse("--{} is required", name);
    return text(name);
  }

  std::int64_t count(std::string_view name, std::int64_t fallback, std::int64_t least = 0,
                     std::int64_t most = INT64_MAX) const {
    return has(name) ? parse_count(text(name), flag(name), least, most) : fallback;
  }

  double seconds(std::string_view name) const { return has(name) ? parse_seconds(text(name), flag(name)) : 0; }

  double percent(std::string_view name, double fallback) const {
    return has(name) ? parse_percent(text(name), flag(name)) : fallback;
  }

  /// Prints `value` under --json, and `text` otherwise.
  void answer(const json& value, std::string_view text) const {
    const std::string shown = on("json") ? json_text(value, 2) + '\n' : std::string(text);
    std::fflush(stdout);
    if (!write_all(STDOUT_FILENO, shown)) refuse_file("write", "standard output");
  }

 private:
  static std::string flag(std::string_view name) { return "--" + std::string(name); }

  std::vector<std::string> files_;
  std::vector<std::pair<std::string, std::string>> values_;
};

struct command {
  std::string name;
  std::string files;  // what help calls the positional arguments, such as "RECORDS..."; empty if there are none
  std::string summary;
  std::vector<option> options;
  std::function<exit_status(const arguments&)> run;
};

inline exit_status run_command(const std::string& program, const command& chosen, int argc, const char* const* argv) {
  cxxopts::Options parser(program + " " + chosen.name, chosen.summary);
  parser.custom_help(chosen.files + (chosen.files.empty() ? "" : " ") + "[OPTION...]").set_width(110);
  for (const option& each : chosen.options) {
    if (each.value.empty()) {
      parser.add_options()(each.name, each.help);
    } else {
      parser.add_options()(each.name, each.help, cxxopts::value<std::string>(), each.value);
    }
  }
  parser.add_options()("json", "Print one JSON value on standard output")("h,help", "Print this help");
  const arguments given = [&] {
    try {
      return arguments(parser.parse(argc, argv));
    } catch (const std::exception& failure) {
      refuse("{}; see '{} {} --help'", failure.what(), program, chosen.name);
    }
  }();
  if (given.has("help")) {
    fmt::print("{}", parser.help());
    return exit_status::done;
  }
  const std::size_t most = chosen.files.empty()            ? 0
                           : chosen.files.ends_with("...") ? SIZE_MAX
                                                           : split(chosen.files, ' ').size();
  if (given.files().size() > most) refuse("unexpected argument '{}'", given.files()[most]);
  if (most > 0 && given.files().empty()) refuse("{} needs {}", chosen.name, chosen.files);
  return chosen.run(given);
}

inline int run_program(std::string_view summary, const std::vector<command>& commands, int argc,
                       const char* const* argv) {
  const std::string program = argc > 0 ? fs::path(argv[0]).filename().string() : "warptune";
  const std::string_view word = argc > 1 ? argv[1] : "";
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error to report, like a full disk
  try {
    std::vector<std::vector<std::string>> listing;
    for (const command& each : commands) {
      if (each.name == word) return static_cast<int>(run_command(program, each, argc - 1, argv + 1));
      listing.push_back({"  " + each.name, each.summary});
    }
    const bool asked = word == "--help" || word == "-h" || word == "help";
    if (!asked && !word.empty()) fmt::print(stderr, "{}: there is no command '{}'\n\n", program, printable(word));
    fmt::print(asked ? stdout : stderr, "{}\n\nUsage: {} COMMAND [--help]\n\n{}", summary, program, columns(listing));
    return static_cast<int>(asked ? exit_status::done : exit_status::bad_input);
  } catch (const std::exception& failure) {
    fmt::print(stderr, "{}: {}\n", program, failure.what());
    const auto* ours = dynamic_cast<const error*>(&failure);
    return static_cast<int>(ours != nullptr ? ours->status() : exit_status::bad_input);
  }
}

}  // namespace warptune::detail
