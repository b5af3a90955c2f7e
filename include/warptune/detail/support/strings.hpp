// Small operations on text, with the standard library alone.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warptune::detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

inline std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Each of `words` stands between spaces: " a b c ".
inline bool is_among(std::string_view words, const std::string& word) { return contains(words, " " + word + " "); }

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

/// The parts would outlive a temporary string.
template <std::same_as<std::string> Temporary>
void split(Temporary&& text, char separator) = delete;

template <class Strings>
std::string joined(const Strings& parts, std::string_view separator) {
  std::string result;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) result += separator;
    result += part;
    first = false;
  }
  return result;
}

inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

/// The number that is all of `text`, if there is one. Infinities and NaN are not numbers here.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  text = trimmed(text);
  if (text.size() > 1 && text.front() == '+' && text[1] != '-') text.remove_prefix(1);
  Number value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(value)) return std::nullopt;
  }
  return value;
}

/// `text` as a C++ string literal in plain ASCII.
inline std::string cpp_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\' || c == '?') {
      result += {'\\', c};
    } else if (byte < 0x20 || byte >= 0x7f) {
      const auto octal = [&](unsigned shift) { return static_cast<char>('0' + ((byte >> shift) & 7U)); };
      result += {'\\', octal(6), octal(3), octal(0)};
    } else {
      result += c;
    }
  }
  return result + '"';
}

/// `text` with nothing that could end a line, continue a comment or steer a terminal.
inline std::string printable(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (static_cast<unsigned char>(c) < 0x20 || c == 0x7f || c == '\\') c = ' ';
  }
  return result;
}

/// Cuts the spelling out of a signature from support/spelling.hpp.
inline std::string spelled(std::string_view signature) {
  const std::size_t first = signature.find("= ") + 2;
  return std::string(trimmed(signature.substr(first, signature.rfind(']') - first)));
}

inline std::string unqualified(std::string_view name) {
  const std::size_t scope = name.rfind("::");
  return std::string(scope == std::string_view::npos ? name : name.substr(scope + 2));
}

enum class letter_case : bool { ignored, exact };

/// Whether `text` fits `pattern`, in which * stands for any text and ? for one character.
inline bool matches(std::string_view pattern, std::string_view text, letter_case letters = letter_case::ignored) {
  const auto fold = [=](char c) {
    return letters == letter_case::exact ? c : std::tolower(static_cast<unsigned char>(c));
  };
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  std::size_t p = 0;
  for (std::size_t t = 0; t < text.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || fold(pattern[p]) == fold(text[t]))) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

}  // namespace warptune::detail
