// Reads from compile_commands.json how the build compiles a target's sources.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/support/json.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

struct real_command {
  fs::path source;
  fs::path directory;
  fs::path object;
  std::vector<std::string> words;  // the compiler first, and none that is only about this one source
  std::vector<fs::path> response_files;

  /// Lacks only the file to write the list to.
  std::vector<std::string> for_listing_inputs() const {
    std::vector<std::string> command = words;
    command.insert(command.end(), {"-w", "-M", source, "-MF"});
    return command;
  }
};

/// Puts the content of response files in their place.
inline std::vector<std::string> expanded(const std::vector<std::string>& words, real_command& command, int depth = 0) {
  if (depth > 16) refuse("the compiler's response files are nested over 16 deep");
  std::vector<std::string> all;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string file;
    if (words[i].starts_with('@')) file = words[i].substr(1);
    if (words[i].starts_with("--options-file=")) file = words[i].substr(words[i].find('=') + 1);
    if (is_among(" --options-file -optf ", words[i]) && i + 1 < words.size()) file = words[++i];
    if (file.empty()) {
      all.push_back(words[i]);
      continue;
    }
    const fs::path path = command.response_files.emplace_back(fs::weakly_canonical(command.directory / file));
    const std::string text = replaced(replaced(read_text(path), "\n", " "), "\t", " ");
    std::ranges::copy(expanded(shell_words(text), command, depth + 1), std::back_inserter(all));
  }
  return all;
}

inline real_command command_of(const json& entry) {
  real_command made{.source = member_as<std::string>(entry, "file"),
                    .directory = member_as<std::string>(entry, "directory"),
                    .object = {},
                    .words = {},
                    .response_files = {}};
  // CMake leaves the build tool's own escape of a dollar sign in the command.
  std::vector<std::string> words = shell_words(replaced(member_as<std::string>(entry, "command"), "\\$$", "\\$"));
  // From CMake 3.28 on, Ninja scans each source for modules. The map that it makes of them does not exist yet.
  std::erase_if(words, [](const std::string& each) {
    return each.ends_with(".modmap") || each.starts_with("-fdeps-format=") || each == "-fmodules-ts" || each == "-MD";
  });
  words = expanded(words, made);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    if (words[i] == "-o") made.object = made.directory / next;
    if (words[i] == "-Xclang" && next == "-include-pch") {
      i += 3;  // the header itself follows, and its compiled form fits only the target's own flags
    } else if (is_among(" -o -c -dc -x ", words[i])) {
      ++i;
    } else {
      made.words.push_back(words[i]);
    }
  }
  return made;
}

/// The commands that compile a source into one of the `object_folders`. A precompiled header is no source.
inline std::vector<real_command> commands_into(const std::vector<std::string>& object_folders, const build_info& info) {
  const std::string database = info.one("compile_commands");
  if (!file_exists(database)) refuse("CMake wrote no {}; a tuner needs a Makefile or Ninja generator", database);
  std::vector<real_command> all;
  for (const json& entry : parse_json(read_file(database))) {
    const auto text = member_as<std::string>(entry, "command");
    const auto is_its_folder = [&](const std::string& folder) { return contains(text, folder); };
    if (!contains(member_as<std::string>(entry, "file"), "/cmake_pch") &&
        std::ranges::any_of(object_folders, is_its_folder))
      all.push_back(command_of(entry));
  }
  return all;
}

/// The commands of the tuner's sources. That of the source which declares its kernels comes first.
inline std::vector<real_command> tuner_commands(const build_info& info) {
  std::vector<real_command> all = commands_into(info.all("object_folder"), info);
  std::erase_if(all, [&](const real_command& each) { return each.source == info.one("info_source"); });
  const auto own =
      std::ranges::find_if(all, [&](const real_command& each) { return same_file(each.source, info.one("source")); });
  if (own == all.end()) {
    refuse("{} has no command for {}; leave the tuner's EXPORT_COMPILE_COMMANDS on and its UNITY_BUILD off",
           info.one("compile_commands"), info.one("source"));
  }
  std::rotate(all.begin(), own, own + 1);
  return all;
}

}  // namespace warptune::detail
