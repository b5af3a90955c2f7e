// Finds the commit that a tuner's source is at.
#pragma once

#include <warptune/detail/process/child.hpp>
#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// What git prints in `folder`, or nothing if it fails.
inline std::optional<std::string> ask_git(const fs::path& folder, std::vector<std::string> words) try {
  const temporary_folder scratch;
  words.insert(words.begin(), {"git", "--no-optional-locks"});
  child_process git(words, {}, folder, scratch);
  while (!git.ending() && git.seconds() < 30) ::usleep(1000);
  return git.ending() == 0 ? std::optional<std::string>(trimmed(read_file(scratch / "log"))) : std::nullopt;
} catch (const error&) {
  return std::nullopt;
}

/// Ends in "-dirty" if tracked files other than records have changed. Empty if neither git nor a CI service knows it.
inline std::string commit_of(const fs::path& source) {
  const fs::path folder = source.has_parent_path() ? source.parent_path() : ".";
  if (const auto head = ask_git(folder, {"rev-parse", "--short=12", "HEAD"}))
    return *head + (ask_git(folder, {"diff", "--quiet", "HEAD", "--", ":/", ":(top,exclude)*.jsonl"}) ? "" : "-dirty");
  for (const char* name : {"GITHUB_SHA", "CI_COMMIT_SHA"}) {
    if (const char* value = std::getenv(name)) return std::string(value).substr(0, 12);
  }
  return "";
}

}  // namespace warptune::detail
