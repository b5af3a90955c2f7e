// Makes C++ names and comments from users' text, and checks the C++ names that records claim.
#pragma once

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/json.hpp>
#include <warptune/detail/table/system_names.hpp>

namespace warptune::detail {

/// `text` as an identifier: other characters become underscores, and a keyword or a standard macro gains one.
inline std::string identifier(std::string_view text) {
  constexpr std::string_view taken =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
      " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
      " default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto if"
      " inline int linux long mutable namespace new noexcept not not_eq nullptr NULL operator or or_eq private "
      "protected"
      " public register reinterpret_cast requires return short signed sizeof static static_assert static_cast std"
      " struct switch template this thread_local throw true try typedef typeid typename typeof union unix unsigned "
      "using"
      " virtual void volatile wchar_t while xor xor_eq ";
  std::string name(text);
  std::replace_if(name.begin(), name.end(), [](char c) { return !is_word(c); }, '_');
  if (name.empty() || is_digit(name.front())) name.insert(0, "n_");
  if (name != text && is_reserved_name(name)) name.insert(0, "n");
  return is_among(taken, name) || is_standard_macro(name) ? name + "_" : name;
}

/// Such as `warptune_table_6` and `WARPTUNE_CAPTURE`.
inline bool is_name_of_shared_code(std::string_view name) {
  return name.starts_with("warptune_table_") || name.starts_with("warptune_capture_") || name.starts_with("WARPTUNE_");
}

/// `text` for a line comment. Compilers also warn of trigraphs there, of invalid UTF-8, and of marks that turn the
/// direction of writing.
inline std::string comment_text(std::string_view text) {
  const std::string valid_utf8 = json(printable(text)).dump(-1, ' ', false, json::error_handler_t::replace);
  std::string safe = replaced(json::parse(valid_utf8).get<std::string>(), "?\?/", "?? /");
  for (const char last : {'\xaa', '\xab', '\xac', '\xad', '\xae'})
    safe = replaced(safe, std::string{'\xe2', '\x80', last}, " ");
  for (const char last : {'\xa6', '\xa7', '\xa8', '\xa9'})
    safe = replaced(safe, std::string{'\xe2', '\x81', last}, " ");
  return safe;
}

/// Whether `text` is identifiers with "::" between them.
inline bool is_qualified_name(std::string_view text) {
  const std::string lines = replaced(text, "::", "\n");
  return !contains(text, "\n") &&
         std::ranges::all_of(split(lines, '\n'), [](std::string_view part) { return identifier(part) == part; });
}

/// Refuses a type's name that could be anything more than a name.
inline std::string checked_type(const std::string& name) {
  const auto plain = [](char c) { return is_word(c) || contains(":<>, -", std::string_view(&c, 1)); };
  if (name.empty() || !std::all_of(name.begin(), name.end(), plain)) {
    refuse("a header cannot name the type '{}'; declare it in a named namespace or at global scope", printable(name));
  }
  return name;
}

}  // namespace warptune::detail
