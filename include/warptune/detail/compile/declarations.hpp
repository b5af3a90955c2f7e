// What a source file seems to declare, from its tokens alone. Each answer errs on the side of yes.
#pragma once

#include <algorithm>
#include <set>

#include <warptune/detail/fingerprint/tokens.hpp>

namespace warptune::detail {

using token_list = std::vector<std::string>;

inline bool declares(const token_list& tokens, const std::string& name) {
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at] != name || !is_among(" ( = { : ; [ final ", tokens[at + 1])) continue;
    const std::string& before = tokens[at - 1];
    if (is_word(before.front()) ? before != "return" : is_among(" ) > * ", before)) return true;
  }
  return false;
}

/// A specialisation has no template parameters, or a head that ends with template arguments.
inline bool specialises(const token_list& tokens) {
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != "template" || tokens[at + 1] != "<") continue;
    if (tokens[at + 2] == ">") return true;
    std::size_t end = at + 1;
    for (int depth = 0; end < tokens.size() && !is_among(depth > 0 ? " { ; " : " { ; = : final ", tokens[end]); ++end) {
      if (tokens[end] == "(") end = std::min(closing_bracket(tokens, end), tokens.size() - 1);
      depth += tokens[end] == "<" ? 1 : tokens[end] == ">" ? -1 : 0;
    }
    if (tokens[end - 1] == ">") return true;
  }
  return false;
}

/// The functions that are declared outside any class or body, and the macros that are called there. Any operator is
/// given as "operator".
inline std::set<std::string> outer_functions(const token_list& tokens) {
  std::set<std::string> names;
  std::vector<bool> scopes;  // for each open brace, whether it is that of a namespace or of extern "C"
  bool opens_namespace = false;
  bool in_initialiser = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const std::string& word = tokens[at];
    while (word == "#" && at + 1 < tokens.size() && tokens[at] != "\n") ++at;
    if (word == "{") scopes.push_back(opens_namespace || (at > 0 && tokens[at - 1].front() == '"'));
    if (word == "}" && !scopes.empty()) scopes.pop_back();
    opens_namespace = word == "namespace" || (opens_namespace && !is_among(" { ; ", word));
    if (word == "#" || !std::ranges::all_of(scopes, std::identity{})) continue;
    in_initialiser = word == "=" || (in_initialiser && !is_among(" ; > } ", word));
    if (word == "operator") names.insert(word);
    if (word == "(") at = closing_bracket(tokens, at);
    if (in_initialiser || !is_word(word.front()) || tokens[at + 1] != "(" ||
        (at > 0 && is_among(" :: . ", tokens[at - 1])))
      continue;
    if (!(word.starts_with("__") && word.ends_with("__")) &&
        !is_among(" alignas decltype noexcept requires sizeof static_assert void ", word))
      names.insert(word);
  }
  return names;
}

}  // namespace warptune::detail
