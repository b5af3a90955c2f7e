// Splits C++ source into tokens, so that comments, spacing and line ends never make a record stale.
#pragma once

#include <utility>

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

class source_lexer {
 public:
  /// A directive ends with the token "\n". In `#define F(x)` the name and its bracket are the one token "F(".
  static std::vector<std::string> tokens_of(const std::string& source) { return source_lexer(source).tokens_; }

  /// Each directive as it is written, on one line.
  static std::vector<std::string> directives_of(const std::string& source) { return source_lexer(source).directives_; }

 private:
  explicit source_lexer(const std::string& source) : whole_(replaced(source, "\\\n", "") + '\n'), text_(whole_) {
    while (at_ < text_.size()) step();
  }

  bool after(std::string_view word) const { return in_directive_ && !tokens_.empty() && tokens_.back() == word; }
  std::size_t past(std::string_view closing, std::size_t from) const {
    const std::size_t found = text_.find(closing, from);
    return found == std::string_view::npos ? text_.size() : found + closing.size();
  }

  void take(std::size_t end) {
    tokens_.emplace_back(text_.substr(at_, end - at_));
    at_ = std::min(end, text_.size());
  }

  void step() {
    const std::string_view rest = text_.substr(at_);
    const char c = rest.front();
    if (c == '\n' && std::exchange(in_directive_, false)) {
      directives_.emplace_back(text_.substr(directive_start_, at_ - directive_start_));
      take(at_ + 1);
    } else if (std::isspace(static_cast<unsigned char>(c)) != 0) {
      ++at_;
    } else if (rest.starts_with("//")) {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (rest.starts_with("/*")) {
      at_ = past("*/", at_ + 2);
    } else if (c == '<' && (after("include") || after("include_next"))) {
      take(past(">", at_));
    } else if (c == '"' || c == '\'') {
      take(end_of_literal(c));
    } else if (is_word(c)) {
      take(end_of_word());
    } else {
      if (c == '#' && !std::exchange(in_directive_, true)) directive_start_ = at_;
      // "a + ++b" and "a++ + b" differ only in which signs touch.
      const bool doubled = rest.size() > 1 && rest[1] == c && contains("+-&:", rest.substr(0, 1));
      take(at_ + (doubled ? 2 : 1));
    }
  }

  std::size_t end_of_literal(char quote) const {
    if (quote == '"' && at_ > 0 && text_[at_ - 1] == 'R') {
      const std::size_t open = past("(", at_);
      return past(")" + std::string(text_.substr(at_ + 1, open - at_ - 2)) + "\"", open);
    }
    std::size_t end = at_ + 1;
    while (end < text_.size() && text_[end] != quote && text_[end] != '\n') end += text_[end] == '\\' ? 2U : 1U;
    return end < text_.size() && text_[end] == quote ? end + 1 : end;
  }

  std::size_t end_of_word() const {
    const bool number = is_digit(text_[at_]);
    std::size_t end = at_;
    while (end < text_.size() && (is_word(text_[end]) || (number && text_[end] == '\''))) ++end;
    return after("define") && end < text_.size() && text_[end] == '(' ? end + 1 : end;
  }

  std::string whole_;
  std::string_view text_;
  std::size_t at_ = 0;
  bool in_directive_ = false;
  std::size_t directive_start_ = 0;
  std::vector<std::string> tokens_;
  std::vector<std::string> directives_;
};

/// Where the bracket at `open` closes.
inline std::size_t closing_bracket(const std::vector<std::string>& tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

}  // namespace warptune::detail
