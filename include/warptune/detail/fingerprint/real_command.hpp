// Asks the build how it compiles a tuner, and the compiler which files it reads for that.
#pragma once

#include <warptune/detail/fingerprint/code_hash.hpp>
#include <warptune/detail/process/child.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

/// Puts the content of response files in their place.
inline std::vector<std::string> expanded(const std::vector<std::string>& words, const fs::path& directory,
                                         int depth = 0) {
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
    const std::string text = replaced(replaced(read_text(directory / file), "\n", " "), "\t", " ");
    std::ranges::copy(expanded(shell_words(text), directory, depth + 1), std::back_inserter(all));
  }
  return all;
}

/// The entry of compile_commands.json that compiles the tuner's source into a folder named like "object_folder".
inline json entry_for_tuner(const build_info& info) {
  const std::string database = info.one("compile_commands");
  if (!file_exists(database)) refuse("CMake wrote no {}; a tuner needs a Makefile or Ninja generator", database);
  for (const json& each : parse_json(read_file(database))) {
    if (contains(member_as<std::string>(each, "command"), info.one("object_folder")) &&
        same_file(member_as<std::string>(each, "file"), info.one("source")))
      return each;
  }
  refuse("{} has no command for {}; leave the tuner's EXPORT_COMPILE_COMMANDS on and its UNITY_BUILD off", database,
         info.one("source"));
}

/// Adds "directory", and an "argument" for each word of the command but those that are about this one source file.
inline build_info with_real_command(build_info info) {
  const json entry = entry_for_tuner(info);
  const auto directory = member_as<std::string>(entry, "directory");
  info.add("directory", directory);
  // CMake leaves the build tool's own escape of a dollar sign in the command.
  const std::string command = replaced(member_as<std::string>(entry, "command"), "\\$$", "\\$");
  std::vector<std::string> words = shell_words(command);
  // From CMake 3.28 on, Ninja scans each source for modules. The map that it makes of them does not exist yet.
  std::erase_if(words, [](const std::string& each) {
    return each.ends_with(".modmap") || each.starts_with("-fdeps-format=") || each == "-fmodules-ts" || each == "-MD";
  });
  words = expanded(words, directory);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "-Xclang" && i + 1 < words.size() && words[i + 1] == "-include-pch") {
      i += 3;  // the header itself follows, and its compiled form fits only the tuner's own flags
    } else if (is_among(" -o -c -dc -x ", words[i])) {
      ++i;
    } else {
      info.add("argument", words[i]);
    }
  }
  return info;
}

/// Adds an "input" for each of the project's files that the compiler reads. Where it fails, so will the build.
inline build_info with_compiler_inputs(build_info info) {
  const temporary_folder folder;
  std::vector<std::string> command = compiler_command(info);
  command.insert(command.end(), {"-w", "-M", "-MF", "inputs", info.one("source")});
  child_process compiler(command, {}, folder.path(), folder);
  while (!compiler.ending()) ::usleep(2000);
  if (compiler.ending() != 0) return info;

  std::vector<fs::path> project = user_folders(info);
  project.push_back(fs::weakly_canonical(info.one("source")).parent_path());
  for (const std::string& each : info.all("root")) project.push_back(fs::weakly_canonical(each));
  std::vector<fs::path> foreign = {fs::weakly_canonical(info.one("warptune_include"))};
  for (const std::string& each : info.all("toolchain_include")) foreign.push_back(fs::weakly_canonical(each));

  const std::string rule = replaced(replaced(read_file(folder / "inputs"), "\\\n", " "), "$$", "$");
  for (const std::string& word : shell_words(replaced(replaced(rule, "\n", " "), "'", "\\'"))) {
    if (!file_exists(word) || is_cmakes_own(word)) continue;
    const fs::path file = fs::weakly_canonical(word);
    const auto holds = [&](const fs::path& each) { return *file.lexically_relative(each).begin() != ".."; };
    if (std::ranges::any_of(project, holds) && std::ranges::none_of(foreign, holds)) info.add("input", file.string());
  }
  return info;
}

}  // namespace warptune::detail
