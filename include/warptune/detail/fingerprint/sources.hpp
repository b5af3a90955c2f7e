// Follows a tuner's includes and hashes the code that shapes its kernels.
//
// It reads the text and runs no preprocessor. So it sees every branch of every #if, and the hash is the same for any
// list of architectures. Headers that it cannot find in the given folders belong to the toolchain, whose version the
// hash holds instead.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

/// Where the bracket at `open` closes.
inline std::size_t closing_bracket(const std::vector<std::string>& tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

/// The end of the tokens from `at` that only say what to measure: a space with its constraints, or a list of
/// sizes. Changing those changes no candidate's code, so the records that exist still hold. `at` if there are none.
inline std::size_t end_of_selection(const std::vector<std::string>& tokens, std::size_t at) {
  const auto is = [&](std::size_t offset, std::string_view word) {
    return at + offset < tokens.size() && tokens[at + offset] == word;
  };
  if (is(0, "space") && is(1, "(") && (is(2, "param") || (is(2, "warptune") && is(4, "param")))) {
    std::size_t end = closing_bracket(tokens, at + 1) + 1;
    while (end + 2 < tokens.size() && tokens[end] == "." && tokens[end + 2] == "(")
      end = closing_bracket(tokens, end + 2) + 1;
    return end;
  }
  if (!is(0, ".") || !(is(1, "size") || is(1, "sizes") || is(1, "exact_size"))) return at;
  const std::size_t open =
      is(2, "<") ? static_cast<std::size_t>(
                       std::find(tokens.begin() + static_cast<std::ptrdiff_t>(at), tokens.end(), "(") - tokens.begin())
                 : at + 2;
  const auto literal = [&](std::size_t place) { return place < tokens.size() && tokens[place].front() == '"'; };
  const bool named = literal(open + 1) || (literal(open + 2) && tokens[open + 1] == "{");
  return named ? closing_bracket(tokens, open) + 1 : at;
}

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

/// Whether the token at `at` is the name in `constexpr [inline] [warptune::]shape NAME(`.
inline bool names_constexpr_shape(const std::vector<std::string>& tokens, std::size_t at) {
  if (at < 2 || at + 1 >= tokens.size() || tokens[at + 1] != "(" || tokens[at - 1] != "shape") return false;
  std::size_t before = at - 2;
  while (before > 0 && contains(" :: warptune inline static __host__ __device__ ", " " + tokens[before] + " "))
    --before;
  return tokens[before] == "constexpr";
}

/// How the token at `at` changes the depth of #if. An include guard does not count, and nor does its #endif matter.
inline int step_into_condition(const std::vector<std::string>& tokens, std::size_t at) {
  if (at == 0 || tokens[at - 1] != "#") return 0;
  const bool is_guard = at == 1 && tokens[at] == "ifndef";
  return tokens[at].starts_with("if") && !is_guard ? 1 : tokens[at] == "endif" ? -1 : 0;
}

class source_scan {
 public:
  explicit source_scan(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  /// Reads `file` and all that it includes.
  void add(const fs::path& file) {
    const fs::path path = fs::weakly_canonical(file);
    if (std::find(files_.begin(), files_.end(), path) != files_.end()) return;
    files_.push_back(path);
    const std::vector<std::string> tokens = source_lexer::tokens_of(read_text(path));
    hasher content;
    int conditions = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      at = end_of_selection(tokens, at);
      if (at >= tokens.size()) break;
      content.add(tokens[at]);
      const auto before = [&](std::size_t back) { return at >= back ? std::string_view(tokens[at - back]) : ""; };
      // A file named by a macro may be included through it.
      if ((before(2) == "#" && before(1).starts_with("include")) || (before(3) == "#" && before(2) == "define")) {
        follow(tokens[at], path.parent_path());
      }
      if (tokens[at] == "WARPTUNE_MACRO_KERNEL" || tokens[at] == "WARPTUNE_OPENCL_KERNEL") {
        for (std::size_t i = at; i < closing_bracket(tokens, at + 1); ++i) follow(tokens[i], path.parent_path());
      }
      if ((before(2) == "struct" || before(2) == "class") &&
          (tokens[at] == "{" || tokens[at] == ":" || tokens[at] == "final")) {
        types_[tokens[at - 1]].push_back(path);
      }
      conditions += step_into_condition(tokens, at);
      if (conditions == 0 && names_constexpr_shape(tokens, at)) shape_functions_[tokens[at]].push_back(path);
      if ((before(2) == "bool" || before(2) == "auto") && before(1) == "valid" && tokens[at] == "(") {
        for (std::size_t i = at + 1; i < tokens.size() && tokens[i] != "," && tokens[i] != ")"; ++i)
          valid_functions_[tokens[i]].push_back(path);
      }
    }
    hashes_.insert(content.text());
  }

  void follow(std::string_view quoted, const fs::path& beside) {
    if (const auto file = find_include(quoted, beside, folders_)) add(*file);
  }

  const std::vector<fs::path>& files() const { return files_; }

  /// The files that define a struct of each name, in the order of their inclusion.
  const std::map<std::string, std::vector<fs::path>>& types() const { return types_; }

  /// The files that declare a function `valid`, by each word of its first parameter.
  const std::map<std::string, std::vector<fs::path>>& valid_functions() const { return valid_functions_; }

  /// The files that declare a constexpr shape function of each name, outside any #if.
  const std::map<std::string, std::vector<fs::path>>& shape_functions() const { return shape_functions_; }

  void add_to(hasher& code) const {
    for (const std::string& each : hashes_) code.add(each);
  }

 private:
  std::vector<fs::path> folders_;
  std::vector<fs::path> files_;
  std::multiset<std::string> hashes_;
  std::map<std::string, std::vector<fs::path>> types_;
  std::map<std::string, std::vector<fs::path>> valid_functions_;
  std::map<std::string, std::vector<fs::path>> shape_functions_;
};

}  // namespace warptune::detail
