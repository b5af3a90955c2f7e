// Reads C++ token by token, so that spacing and line breaks do not matter, and keeps the comments at the ends of lines.
#pragma once

#include <span>

#include <warptune/detail/fingerprint/tokens.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct header_token {
  std::string text;
  std::size_t line = 0;
  std::string note = {};  // the comment that follows it on its line
};

inline std::size_t start_of_comment(std::string_view line) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_quoted && line.substr(at).starts_with("//")) return at;
    if (line[at] == '"') is_quoted = !is_quoted;
    if (line[at] == '\\') ++at;
  }
  return line.size();
}

inline std::vector<header_token> header_tokens(std::string_view text) {
  std::vector<header_token> tokens;
  std::size_t number = 0;
  std::size_t code_indent = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::size_t indent = line.find_first_not_of(" \t");
    const std::size_t start = start_of_comment(line);
    const std::string_view note = trimmed(line.substr(std::min(start + 2, line.size())));
    if (start > indent) {
      for (std::string& each : source_lexer::tokens_of(std::string(line.substr(0, start))))
        tokens.push_back({.text = std::move(each), .line = number});
      code_indent = indent;
    }
    // A formatter goes on with a long comment in the next line, further in than the code.
    const bool follows_code = start > indent || (start == indent && indent > code_indent);
    if (follows_code && !tokens.empty() && !note.empty())
      tokens.back().note += (tokens.back().note.empty() ? "" : " ") + std::string(note);
  }
  return tokens;
}

/// An element of a braced list, which may hold a list itself.
struct list_element {
  std::vector<std::string> tokens = {};  // outside its own braces
  std::vector<list_element> elements = {};
  std::string note = {};
  std::size_t line = 0;

  const list_element& operator[](std::size_t place) const {
    if (place >= elements.size()) refuse("{}: a list has too few values", line);
    return elements[place];
  }

  std::int64_t number(std::int64_t most = INT64_MAX) const {
    const std::optional<std::int64_t> value = to_number<std::int64_t>(joined(tokens, ""));
    if (!value || *value < 0 || *value > most) refuse("{}: '{}' is out of place", line, printable(joined(tokens, "")));
    return *value;
  }

  std::size_t place_among(std::size_t count) const {
    return static_cast<std::size_t>(number(static_cast<std::int64_t>(count) - 1));
  }
};

/// Its complaints start with a line's number.
class header_cursor {
 public:
  explicit header_cursor(std::span<const header_token> tokens) : tokens_(tokens) {}

  /// Moves past `code` if that comes next.
  bool skip(const std::string& code) { return skip_tokens(source_lexer::tokens_of(code)); }

  void expect(const std::string& code) {
    if (!skip(code)) complain(fmt::format("'{}' was expected", code));
  }

  /// Moves past the next `code`, if there is one.
  bool seek(const std::string& code) {
    const std::vector<std::string> wanted = source_lexer::tokens_of(code);
    for (header_cursor trial = *this; trial.at_ < tokens_.size(); ++trial.at_) {
      if (!trial.skip_tokens(wanted)) continue;
      *this = trial;
      return true;
    }
    return false;
  }

  header_cursor after(const std::string& code) const {
    header_cursor found = *this;
    if (!found.seek(code)) complain(fmt::format("no '{}' follows", code));
    return found;
  }

  bool has(const std::string& code) const { return header_cursor(*this).seek(code); }

  const header_token& take() {
    if (at_ == tokens_.size()) complain("the header is cut short");
    return tokens_[at_++];
  }

  /// The tokens before the next one that starts with one of `ends`.
  list_element until(std::string_view ends) {
    list_element made{.line = line()};
    while (at_ == tokens_.size() || ends.find(tokens_[at_].text.front()) == std::string_view::npos)
      made.tokens.push_back(take().text);
    return made;
  }

  /// The elements after an opening brace. It moves past the closing one.
  list_element list(int depth = 0) {
    if (depth > 8) complain("the lists are nested too deeply");
    list_element made{.line = line()};
    while (!skip("}")) {
      list_element& each = made.elements.emplace_back(until("{},"));
      if (skip("{")) each.elements = list(depth + 1).elements;
      until("},");
      if (skip(",")) each.note = tokens_[at_ - 1].note;
    }
    return made;
  }

  /// The tokens after an opening brace. It moves past the closing one.
  std::span<const header_token> block() {
    const std::size_t first = at_;
    for (int depth = 1; depth > 0;) {
      const std::string& text = take().text;
      if (text == "{") ++depth;
      if (text == "}") --depth;
    }
    return tokens_.subspan(first, at_ - first);
  }

  [[noreturn]] void complain(std::string_view cause) const { refuse("{}: {}", line(), cause); }

 private:
  std::size_t line() const { return tokens_.empty() ? 1 : tokens_[std::min(at_, tokens_.size() - 1)].line; }

  bool skip_tokens(const std::vector<std::string>& wanted) {
    if (tokens_.size() - at_ < wanted.size()) return false;
    if (!std::ranges::equal(tokens_.subspan(at_, wanted.size()), wanted, {}, &header_token::text)) return false;
    at_ += wanted.size();
    return true;
  }

  std::span<const header_token> tokens_;
  std::size_t at_ = 0;
};

}  // namespace warptune::detail
