// The functions of command_line.hpp.
#pragma once

#define CXXOPTS_NO_REGEX               // halves the time to compile it
#define CXXOPTS_VECTOR_DELIMITER '\0'  // a file's name may hold a comma
#include <cxxopts.hpp>
#include <span>

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/process/standard_streams.hpp>

namespace warptune::detail {

/// The parser would take "--strict=0" as well as "--strict", and not say which option a bad value belongs to.
inline void check_switches(const command& chosen, std::span<const char* const> words) {
  for (const std::string_view word : words) {
    if (word == "--") return;
    const std::size_t equals = word.find('=');
    if (!word.starts_with("--") || equals == std::string_view::npos) continue;
    const std::string name(word.substr(2, equals - 2));
    const std::string_view value = word.substr(equals + 1);
    const auto declared = std::ranges::find(chosen.options, name, &option::name);
    const bool is_switch = name == "json" || (declared != chosen.options.end() && declared->value.empty());
    if (is_switch && value != "true" && value != "false" && value != "1")
      refuse("--{} is a switch, so it takes true, false or no value; not '{}'", name, printable(value));
  }
}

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
  check_switches(chosen, {argv, static_cast<std::size_t>(argc)});
  const arguments given = [&] {
    try {
      const cxxopts::ParseResult parsed = parser.parse(argc, argv);
      std::vector<std::pair<std::string, std::string>> values;
      for (const auto& each : parsed.arguments()) values.emplace_back(each.key(), each.value());
      return arguments(parsed.unmatched(), std::move(values));
    } catch (const std::exception& failure) {
      refuse("{}; see '{} {} --help'", failure.what(), program, chosen.name);
    }
  }();
  if (given.has("help")) {
    print_answer(parser.help());
    return exit_status::done;
  }
  const std::size_t most = chosen.files.empty()            ? 0
                           : chosen.files.ends_with("...") ? SIZE_MAX
                                                           : split(chosen.files, ' ').size();
  if (given.files().size() > most) refuse("unexpected argument '{}'", given.files()[most]);
  if (most > 0 && given.files().empty()) refuse("{} needs {}", chosen.name, chosen.files);
  if (std::ranges::count(given.files(), "") > 0) refuse("an empty argument is no file's name");
  try {
    return chosen.run(given);
  } catch (const std::bad_alloc& failure) {
    if (given.files().empty()) throw;
    refuse("{}: {}", joined(given.files(), ", "), cause_of(failure));
  }
}

int run_program(std::string_view summary, const std::vector<command>& commands, int argc, const char* const* argv) {
  const std::string program = argc > 0 ? fs::path(argv[0]).filename().string() : "warptune";
  const std::string_view word = argc > 1 ? argv[1] : "";
  guard_standard_streams();
  survive_failed_writes();
  try {
    std::vector<std::vector<std::string>> listing;
    for (const command& each : commands) {
      if (each.name == word) return static_cast<int>(run_command(program, each, argc - 1, argv + 1));
      listing.push_back({"  " + each.name, each.summary});
    }
    const bool asked = word == "--help" || word == "-h" || word == "help";
    if (!asked && !word.empty()) tell(fmt::format("{}: there is no command '{}'\n\n", program, printable(word)));
    const std::string usage = fmt::format("{}\n\nUsage: {} COMMAND [--help]\n\n{}", summary, program, columns(listing));
    asked ? print_answer(usage) : tell(usage);
    return static_cast<int>(asked ? exit_status::done : exit_status::bad_input);
  } catch (const std::exception& failure) {
    tell(fmt::format("{}: {}\n", program, cause_of(failure)));
    const auto* ours = dynamic_cast<const error*>(&failure);
    return static_cast<int>(ours != nullptr ? ours->status() : exit_status::bad_input);
  }
}

}  // namespace warptune::detail
