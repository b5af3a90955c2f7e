// Finds the headers that declare what a generated header has to name: structs, keys' types, valid(), shape
// functions and heuristics.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/format.hpp>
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

/// The names in each `heuristic<NAME>`, without their scopes.
inline std::set<std::string> heuristics_in(const std::vector<std::string>& tokens) {
  std::set<std::string> names;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != "heuristic" || !tokens[at + 1].starts_with('<')) continue;
    std::size_t end = at + 2;
    while (end < tokens.size() && (is_word(tokens[end].front()) || is_among(" :: & ", tokens[end]))) ++end;
    names.insert(tokens[end - 1]);
  }
  return names;
}

/// "template" or "function" if the token at `at` is a name that is being declared as one. Else empty.
inline std::string_view kind_of_function(const std::vector<std::string>& tokens, std::size_t at) {
  if (at == 0 || at + 1 >= tokens.size() || tokens[at + 1] != "(") return "";
  const std::string& last = tokens[at - 1];
  if (is_among(" return else ", last) || last == "->" || !(is_word(last.front()) || last.ends_with('>'))) return "";
  while (at > 0 && !is_among(" ; { } template ", tokens[at])) --at;
  return tokens[at] == "template" ? "template" : "function";
}

/// Those that are open at the token `end`, as in "a::b::".
inline std::string namespaces_before(const std::vector<std::string>& tokens, std::size_t end) {
  std::vector<std::string> scopes;  // one for each open brace
  std::string name;
  for (std::size_t at = 0; at < end; ++at) {
    if (tokens[at] == "namespace" || (!name.empty() && tokens[at] == "::")) name += tokens[at + 1] + "::";
    if (tokens[at] == ";") name.clear();
    if (tokens[at] == "{") scopes.push_back(std::exchange(name, ""));
    if (tokens[at] == "}" && !scopes.empty()) scopes.pop_back();
  }
  return joined(scopes, "");
}

/// Adds a "heuristic" for each declaration of a function that a body names as one. It holds the kind of function, the
/// name, the include name, and its namespaces.
inline void add_heuristics(build_info& info, const std::map<std::string, std::vector<std::string>>& tokens_by_include) {
  std::set<std::string> names;
  for (const auto& [include, tokens] : tokens_by_include) names.merge(heuristics_in(tokens));
  for (const auto& [include, tokens] : tokens_by_include) {
    for (std::size_t at = 0; at < tokens.size() && !names.empty(); ++at) {
      const std::string_view kind = names.contains(tokens[at]) ? kind_of_function(tokens, at) : "";
      if (!kind.empty())
        info.add("heuristic", fmt::format("{}\t{}\t{}\t{}", kind, tokens[at], include, namespaces_before(tokens, at)));
    }
  }
}

/// Adds a "type" for each struct of each "file", a "shape" for each constexpr shape function outside any #if, and a
/// "valid" for each word in the first parameter of a valid(). Each holds the name, the include name and the file.
/// An "other_type" is any further type that a family's key may name.
inline build_info with_declared_names(build_info info) {
  const fs::path source = fs::weakly_canonical(info.one("source"));
  const std::vector<fs::path> folders = user_folders(info);
  std::map<std::string, std::vector<std::string>> tokens_by_include;
  for (const std::string& file : info.all("file")) {
    const std::string include = include_name(file, source, folders);
    const std::string place = fmt::format("\t{}\t{}", include, file);
    const std::vector<std::string>& tokens = tokens_by_include[include] = source_lexer::tokens_of(read_text(file));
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
  add_heuristics(info, tokens_by_include);
  return info;
}

}  // namespace warptune::detail
