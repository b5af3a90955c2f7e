// Lets variants of a kernel that is written with macros share one compile, where that cannot change their meaning.
#pragma once

#include <set>

#include <warptune/detail/fingerprint/tokens.hpp>

namespace warptune::detail {

/// How a file can be included several times in one source, each time in a namespace and with other macros.
struct repeatable_file {
  std::string includes;          // its standard headers, which have to come first and outside the namespaces
  std::set<std::string> macros;  // those that it defines, which must not reach the next variant
};

inline bool is_standard_header(std::string_view bracketed) {
  constexpr std::string_view known =
      " algorithm array bit chrono complex limits numeric type_traits utility vector assert ctype float inttypes math "
      "omp"
      " stdalign stdbool stddef stdint stdio stdlib string time arm_neon ";
  if (!bracketed.starts_with('<')) return false;
  std::string_view name = bracketed.substr(1, bracketed.size() - 2);
  const bool c_header = name.ends_with(".h");
  name.remove_suffix(c_header ? 2 : 0);
  const auto listed = [&](std::string_view each) { return contains(known, " " + std::string(each) + " "); };
  return listed(name) || (c_header ? name.ends_with("intrin") : name.starts_with('c') && listed(name.substr(1)));
}

/// Nothing if it includes any other header, which may read the macros, or includes one after its first line of code, or
/// has a pragma that lasts.
inline std::optional<repeatable_file> repeatable(const std::string& source) {
  const std::vector<std::string> tokens = source_lexer::tokens_of(source);
  repeatable_file file;
  std::size_t at = 0;
  for (;
       at + 3 < tokens.size() && tokens[at] == "#" && tokens[at + 1] == "include" && is_standard_header(tokens[at + 2]);
       at += 4) {
    file.includes += "#include " + tokens[at + 2] + "\n";
  }
  for (; at + 3 < tokens.size(); ++at) {
    if (tokens[at] == "_Pragma") return std::nullopt;
    if (tokens[at] != "#") continue;
    const std::string& word = tokens[at + 1];
    const std::string& subject = tokens[at + (tokens[at + 2] == "GCC" || tokens[at + 2] == "clang" ? 3 : 2)];
    if (word.starts_with("include") ||
        (word == "pragma" && !contains(" unroll nounroll ivdep omp loop ", " " + subject + " ")))
      return std::nullopt;
    if (word == "define" || word == "undef") file.macros.insert(subject.substr(0, subject.find('(')));
  }
  return file;
}

}  // namespace warptune::detail
