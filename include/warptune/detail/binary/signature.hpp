// Takes a kernel's demangled signature apart. Any part of it may hold a < or a (.
#pragma once

#include <utility>

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

struct signature_parts {
  std::string name;        // with its namespaces, apart from unnamed ones
  std::string arguments;   // "<float, 4>", or empty
  std::string parameters;  // "(float*)", or empty
};

/// Where the bracket opens that `text` ends with; its size if it ends with another character, or is unbalanced.
inline std::size_t opening_of(std::string_view text, char close) {
  int round = 0;
  int angle = 0;
  for (std::size_t at = text.size(); text.ends_with(close) && at-- > 0;) {
    round += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (round == 0) angle += text[at] == '>' ? 1 : text[at] == '<' ? -1 : 0;
    if (round == 0 && angle == 0) return at;
  }
  return text.size();
}

inline signature_parts split_signature(std::string text) {
  // Nsight Compute may cut the first character off a name that starts in an unnamed namespace.
  for (const char* unnamed : {"(anonymous namespace)::", "<unnamed>::", "unnamed>::"})
    text = replaced(text, unnamed, "");
  const auto cut_off = [&](char close) {
    const std::size_t start = opening_of(text, close);
    const std::string end = text.substr(start);
    text.erase(start);
    return end;
  };
  signature_parts made;
  made.parameters = cut_off(')');
  made.arguments = cut_off('>');
  // A return type ends at the last space outside brackets. Only a template's is more than void.
  if (text.starts_with("void ")) text.erase(0, 5);
  std::size_t start = made.arguments.empty() ? 0 : text.size();
  while (start > 0 && text[start - 1] != ' ') start = std::min(start - 1, opening_of({text.data(), start}, '>'));
  made.name = text.substr(start);
  if (made.name.empty()) made.name = text + std::exchange(made.arguments, "") + std::exchange(made.parameters, "");
  return made;
}

}  // namespace warptune::detail
