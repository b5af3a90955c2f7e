// The hash of one source file, without its comments, its spacing, and what only says which candidates to measure.
#pragma once

#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

/// The end of the tokens from `at` that only say what to measure: a space or a family with its constraints, or a
/// list of sizes. Changing those changes no candidate's code, so the records that exist still hold. `at` if there are
/// none.
inline std::size_t end_of_selection(const std::vector<std::string>& tokens, std::size_t at) {
  const auto is = [&](std::size_t offset, std::string_view word) {
    return at + offset < tokens.size() && tokens[at + offset] == word;
  };
  const auto opens = [&](std::string_view list, std::string_view item) {
    return is(0, list) && is(1, "(") && (is(2, item) || (is(2, "warptune") && is(4, item)));
  };
  if (opens("space", "param") || opens("family", "key")) {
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

/// The declaration of sizes at `at`, up to the end of their name or their braced names.
inline std::string size_names_at(const std::vector<std::string>& tokens, std::size_t at) {
  std::string text;
  bool in_braces = false;
  for (; at < tokens.size(); ++at) {
    text += tokens[at];
    in_braces = in_braces || tokens[at] == "{";
    if (in_braces ? tokens[at] == "}" : tokens[at].front() == '"') break;
  }
  return text;
}

inline std::string source_hash(const fs::path& file) {
  const std::vector<std::string> tokens = source_lexer::tokens_of(read_text(file));
  hasher content;
  for (std::size_t at = 0; at < tokens.size();) {
    const std::size_t end = end_of_selection(tokens, at);
    // Which size goes by which name is no matter of selection.
    if (end != at && tokens[at] == ".") content.add(size_names_at(tokens, at));
    if (end == at) content.add(tokens[at]);
    at = std::max(end, at + 1);
  }
  return content.text();
}

}  // namespace warptune::detail
