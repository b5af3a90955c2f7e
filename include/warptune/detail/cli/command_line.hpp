// What every warptune program shares: subcommands, options, help, and errors as exit statuses.
#pragma once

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

/// A reader that has had enough, as `head` has, ends the program in the usual silent way.
inline void print_answer(std::string_view text) {
  std::fflush(stdout);
  if (write_all(STDOUT_FILENO, text)) return;
  if (errno == EPIPE && std::signal(SIGPIPE, SIG_DFL) != SIG_ERR) std::raise(SIGPIPE);
  refuse_file("write", "standard output");
}

/// A command's parsed arguments. Values stay text, so that each reader can word its own complaint.
class arguments {
 public:
  arguments(std::vector<std::string> files, std::vector<std::pair<std::string, std::string>> values)
      : files_(std::move(files)), values_(std::move(values)) {}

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
    print_answer(on("json") ? json_text(value, 2) + '\n' : std::string(text));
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

int run_program(std::string_view summary, const std::vector<command>& commands, int argc, const char* const* argv);

}  // namespace warptune::detail
