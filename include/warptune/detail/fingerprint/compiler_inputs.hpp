// Asks a compiler what it is and which files it reads, and tells the user's files from the toolchain's.
#pragma once

#include <set>

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/process/child.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// A header with no code, which changes whenever the tuner has to be compiled again although none of its files has.
inline constexpr std::string_view toolchain_mark = "warptune_toolchain_mark.hpp";

/// The files that a rule for Make depends on, as the compiler's -M and -MD write it when they run in `directory`.
inline std::vector<fs::path> prerequisites(const std::string& rule, const fs::path& directory) {
  const std::string one_line = replaced(replaced(replaced(rule, "\\\n", " "), "\n", " "), "$$", "$");
  std::vector<fs::path> files;
  std::set<std::string> seen;
  for (const std::string& word : shell_words(replaced(one_line, "'", "\\'"))) {
    if (seen.insert(word).second && file_exists(directory / word)) files.push_back(fs::canonical(directory / word));
  }
  return files;
}

/// One run of a compiler, in the background, that writes the file "answer".
class compiler_query {
 public:
  /// The answer's path is added as the last word of `command`.
  compiler_query(std::vector<std::string> command, const build_info& info, fs::path directory)
      : command_(std::move(command)), directory_(std::move(directory)) {
    command_.push_back(folder_ / "answer");
    compiler_.emplace(command_, info.all("environment"), directory_, folder_);
  }

  bool succeeds() {
    while (!compiler_->ending()) ::usleep(2000);
    return compiler_->ending() == 0;
  }

  std::string answer() {
    if (!succeeds()) refuse("the compiler fails:\n{}\n{}", joined(command_, " "), read_file(folder_ / "log"));
    return read_file(folder_ / "answer");
  }

  /// For a command with -M.
  std::vector<fs::path> files() { return prerequisites(answer(), directory_); }

 private:
  std::vector<std::string> command_;
  fs::path directory_;
  temporary_folder folder_;
  std::optional<child_process> compiler_;
};

/// What the compiler says that it is now, and under nvcc the host compiler too. Empty if it does not run.
inline std::string compiler_version(const build_info& info) {
  const temporary_folder folder;
  replace_file(folder / "version.cpp",
               "warptune_version __VERSION__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__\n",
               durability::none);
  std::vector<std::string> command = {info.one("compiler")};
  const std::vector<std::string> words = real_arguments(info).words;
  // A launcher such as ccache is followed by the compiler itself.
  for (std::size_t i = 0; i < words.size() && !words[i].starts_with('-'); ++i) command.push_back(words[i]);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if (!is_among(" -ccbin --compiler-bindir ", name)) continue;
    command.push_back(words[i]);
    if (name == words[i] && i + 1 < words.size()) command.push_back(words[i + 1]);
  }
  command.insert(command.end(), {"-E", "version.cpp", "-o"});
  compiler_query query(command, info, folder.path());
  if (!query.succeeds()) return "";
  const std::string text = query.answer();
  const std::string last_line = text.substr(std::min(text.rfind("warptune_version"), text.size()));
  return std::string(trimmed(replaced(last_line, "\n", " ")));
}

/// Tells the user's files from those of the toolchain and of warptune.
class file_owners {
 public:
  explicit file_owners(const build_info& info) : foreign_(toolchain_folders(info)) {
    for (const std::string& each : info.all("warptune_include")) foreign_.push_back(fs::weakly_canonical(each));
  }

  /// Such a file, as that of a precompiled header, holds no code and differs from one build folder to the next.
  static bool is_the_builds(const fs::path& file) {
    return contains(file.string(), "/CMakeFiles/") || file.filename() == toolchain_mark;
  }

  bool is_the_users(const fs::path& file) const {
    const auto holds = [&](const fs::path& folder) { return is_inside(file, folder); };
    return !is_the_builds(file) && std::ranges::none_of(foreign_, holds);
  }

 private:
  std::vector<fs::path> foreign_;
};

}  // namespace warptune::detail
