// The user's own source files as tokens, and a guess at which of them include which.
//
// It is for where no compiler can be asked: for a file that a driver compiles, or that needs a config's macros.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

/// The file that `quoted` names, as "name" or <name>, if it is one of the user's.
inline std::optional<fs::path> find_include(std::string_view quoted, const fs::path& beside,
                                            const std::vector<fs::path>& folders) {
  if (quoted.size() < 3 || (quoted.front() != '"' && quoted.front() != '<')) return std::nullopt;
  const fs::path name = quoted.substr(1, quoted.size() - 2);
  if (*name.begin() == "warptune") return std::nullopt;
  if (quoted.front() == '"' && file_exists(beside / name)) return fs::weakly_canonical(beside / name);
  for (const fs::path& folder : folders) {
    if (file_exists(folder / name)) return fs::weakly_canonical(folder / name);
  }
  return std::nullopt;
}

class user_headers {
 public:
  struct file {
    std::vector<std::string> tokens;
    std::set<std::string> words;
    std::set<std::string> macros;        // those that it defines or undefines
    std::vector<fs::path> includes;      // the user's
    std::vector<std::string> libraries;  // all other includes, as they are written
  };

  explicit user_headers(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  std::optional<fs::path> find(std::string_view quoted, const fs::path& includer) const {
    return find_include(quoted, includer.parent_path(), folders_);
  }

  const file& read(const fs::path& path) {
    const auto [place, added] = files_.try_emplace(path);
    file& made = place->second;
    if (!added) return made;
    const std::vector<std::string>& tokens = made.tokens = source_lexer::tokens_of(read_text(path));
    made.words.insert(tokens.begin(), tokens.end());
    for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
      if (tokens[at] != "#") continue;
      const std::string& subject = tokens[at + 2];
      if (tokens[at + 1] == "define" || tokens[at + 1] == "undef")
        made.macros.insert(subject.substr(0, subject.find('(')));
      if (!tokens[at + 1].starts_with("include")) continue;
      if (const auto found = find(subject, path)) {
        made.includes.push_back(*found);
      } else {
        made.libraries.push_back(subject);
      }
    }
    return made;
  }

  /// The file, and all of the user's that it includes by any path.
  std::set<fs::path> reached_from(const fs::path& path) {
    std::set<fs::path> all;
    for (std::vector<fs::path> open = {path}; !open.empty();) {
      const fs::path next = std::move(open.back());
      open.pop_back();
      if (all.insert(next).second) std::ranges::copy(read(next).includes, std::back_inserter(open));
    }
    return all;
  }

 private:
  std::vector<fs::path> folders_;
  std::map<fs::path, file> files_;
};

inline bool has_guard_macro(const user_headers::file& file) {
  const std::vector<std::string>& tokens = file.tokens;
  return tokens.size() > 7 && tokens[0] == "#" && tokens[1] == "ifndef" && tokens[5] == "define" &&
         tokens[6] == tokens[2] && tokens[7] == "\n" && tokens[2] != "NDEBUG";
}

}  // namespace warptune::detail
