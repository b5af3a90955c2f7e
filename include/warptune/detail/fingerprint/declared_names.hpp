// Finds the headers that declare what a generated header has to name: structs, keys' types, valid() and shape
// functions.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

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

/// As an application would write it in an #include. Empty for the tuner's own file.
inline std::string include_name(const fs::path& file, const fs::path& source, const std::vector<fs::path>& folders) {
  if (file == source) return "";
  const auto home = std::ranges::find_if(folders, [&](const fs::path& each) { return is_inside(file, each); });
  return file.lexically_relative(home != folders.end() ? *home : source.parent_path()).string();
}

/// Whether the token at `at` names an enum, a union, an aligned struct, or a struct or enum through a typedef.
inline bool names_other_type(const std::vector<std::string>& tokens, std::size_t at) {
  if (at == 0 || at + 1 >= tokens.size() || !is_word(tokens[at].front())) return false;
  if (tokens[at - 1] == "}") return tokens[at + 1] == ";";
  if (!is_among(" { : final ", tokens[at + 1])) return false;
  const bool is_aligned = at >= 5 && tokens[at - 1] == ")" && is_among(" struct class ", tokens[at - 5]);
  return is_aligned || is_among(" enum union ", tokens[at - 1]);
}

/// Adds a "type" for each struct of each "file", a "shape" for each constexpr shape function outside any #if, and a
/// "valid" for each word in the first parameter of a valid(). Each holds the name, the include name and the file.
/// An "other_type" is any further type that a family's key may name.
inline build_info with_declared_names(build_info info) {
  const fs::path source = fs::weakly_canonical(info.one("source"));
  const std::vector<fs::path> folders = user_folders(info);
  for (const std::string& file : info.all("file")) {
    const std::string place = "\t" + include_name(file, source, folders) + "\t" + file;
    const std::vector<std::string> tokens = source_lexer::tokens_of(read_text(file));
    int conditions = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const auto before = [&](std::size_t back) { return at >= back ? std::string_view(tokens[at - back]) : ""; };
      if ((before(2) == "struct" || before(2) == "class") && is_among(" { : final ", tokens[at]))
        info.add("type", tokens[at - 1] + place);
      if (names_other_type(tokens, at)) info.add("other_type", tokens[at] + place);
      conditions += step_into_condition(tokens, at);
      if (conditions == 0 && names_constexpr_shape(tokens, at)) info.add("shape", tokens[at] + place);
      if ((before(2) == "bool" || before(2) == "auto") && before(1) == "valid" && tokens[at] == "(") {
        for (std::size_t i = at + 1; i < tokens.size() && tokens[i] != "," && tokens[i] != ")"; ++i)
          info.add("valid", tokens[i] + place);
      }
    }
  }
  return info;
}

}  // namespace warptune::detail
