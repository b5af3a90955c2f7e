// Parses and prints JSON, with a limit on nesting and errors that read as sentences.
#pragma once

#include <nlohmann/json.hpp>

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/json_builder.hpp>

namespace warptune::detail {

using json = nlohmann::ordered_json;

inline constexpr int most_json_depth = 64;

inline void check_nesting(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted && c == '\\') {
      ++at;
    } else if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == '{' || c == '[') && ++depth > most_json_depth) {
      refuse("the JSON is nested more than {} levels deep", most_json_depth);
    } else if (!quoted && (c == '}' || c == ']')) {
      --depth;
    }
  }
}

/// Why a value could not be taken from JSON that did parse.
inline std::string json_complaint(const json::exception& failure) {
  const bool is_missing = dynamic_cast<const json::out_of_range*>(&failure) != nullptr;
  return is_missing ? "a value is missing" : "a value is of the wrong type";
}

/// Where and why `text` does not parse.
inline std::string json_syntax_complaint(std::string_view text, const json::exception& failure) {
  const auto* syntax = dynamic_cast<const json::parse_error*>(&failure);
  if (syntax == nullptr) return "this is not valid JSON: a number in it is too large";
  if (syntax->byte > text.size()) return "this is not valid JSON: it ends too early, as if it were cut short";
  const std::string_view before = text.substr(0, std::max<std::size_t>(syntax->byte, 1) - 1);
  const std::size_t line_start = before.rfind('\n') + 1;
  std::string place = fmt::format("column {}", before.size() - line_start + 1);
  if (contains(trimmed(text), "\n")) place = fmt::format("line {}, {}", std::ranges::count(before, '\n') + 1, place);

  const char found = text[before.size()];
  std::string cause = "look for a missing or misplaced comma, colon, quote or bracket there";
  if (found == '/' || found == '#') cause = "JSON has no comments";
  if (found == '\'') cause = "JSON has only double quotes";
  if ((found == '}' || found == ']') && trimmed(before).ends_with(',')) cause = "remove the comma before the bracket";
  return fmt::format("this is not valid JSON at {}: {}", place, cause);
}

inline json parse_json(std::string_view text) {
  check_nesting(text);
  try {
    json_builder built;
    json::sax_parse(text.data(), text.data() + text.size(), &built);
    return built.result();
  } catch (const json::exception& failure) {
    refuse("{}", json_syntax_complaint(text, failure));
  }
}

/// Bytes that are not UTF-8, as a compiler's message may hold, become U+FFFD instead of an exception.
inline std::string json_text(const json& value, int indent = -1) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

inline bool is_utf8(std::string_view text) try {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; }) ||
         !json(text).dump().empty();
} catch (const json::type_error&) {
  return false;
}

/// What JSON must hold to give a T.
template <class T>
std::string json_kind() {
  if constexpr (std::is_same_v<T, bool>) {
    return "true or false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return "a number";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "text";
  } else {
    return "a list in which each item is " + json_kind<typename T::value_type>();
  }
}

/// The member `key`, or `fallback` if it is absent or null. A member of the wrong type is an error that names it.
template <class T>
T member_or(const json& object, const char* key, T fallback) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return fallback;
  if (std::is_integral_v<T> && found->is_number_float() && found->get<double>() != std::floor(found->get<double>())) {
    refuse("\"{}\" must be a whole number", key);
  }
  try {
    return found->get<T>();
  } catch (const json::exception&) {
    refuse("\"{}\" is wrong: it must be {}, and not {}", key, json_kind<T>(),
           printable(json_text(*found).substr(0, 40)));
  }
}

inline const json& member(const json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) refuse("\"{}\" is missing", key);
  return *found;
}

template <class T>
T member_as(const json& object, const char* key) {
  member(object, key);
  return member_or<T>(object, key, T{});
}

/// The array `key`; an absent one is empty.
inline const json& elements(const json& object, const char* key) {
  static const json none = json::array();
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return none;
  if (!found->is_array()) refuse("\"{}\" must be a list", key);
  return *found;
}

}  // namespace warptune::detail
