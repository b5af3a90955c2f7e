// Finds the commit that a tuner's source is at.
#pragma once

#include <warptune/detail/process/child.hpp>
#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// What git prints in `folder`, or nothing if it fails.
inline std::optional<std::string> ask_git(const fs::path& folder, std::vector<std::string> words) {
  std::string log = (fs::temp_directory_path() / "warptune-git-XXXXXX").string();
  if (!descriptor(::mkstemp(log.data()))) return std::nullopt;
  words.insert(words.begin(), {"git", "--no-optional-locks"});
  child_process git(words, {}, folder, log);
  while (!git.ending() && git.seconds() < 30) ::usleep(1000);
  const std::string said(trimmed(read_file(log)));
  ::unlink(log.c_str());
  return git.ending() == 0 ? std::optional(said) : std::nullopt;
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
