// Takes the folders out of the paths in a message. They would show a machine's layout and its users' names.
#pragma once

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// Whether `path` ends in a name with an extension, such as "kernel.hpp".
inline bool ends_in_file_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    if (dot + 1 < name.size() && is_word(name[dot + 1]) && !is_digit(name[dot + 1])) return true;
  }
  return false;
}

/// The path that `text` starts with. A folder's name may hold spaces and brackets, so the path goes on past them if it
/// stands in quotes, or if it then ends in a file's name.
inline std::string_view leading_path(std::string_view text, bool is_quoted) {
  constexpr std::string_view enders = " ()[]<>,;";
  const std::string_view clause = text.substr(0, text.find_first_of(":'\"`\n\t"));
  const std::string_view word = clause.substr(0, clause.find_first_of(enders));
  if (ends_in_file_name(word)) return word;
  std::string_view path = word;
  for (std::size_t slash = clause.find('/', word.size()); slash != std::string_view::npos;
       slash = clause.find('/', slash + 1)) {
    if (contains(" ([<,;=", clause.substr(slash - 1, 1))) break;  // another path starts
    const std::string_view longer = clause.substr(0, clause.find_first_of(enders, slash));
    if (ends_in_file_name(longer)) return longer;
    if (is_quoted) path = longer;
  }
  return path;
}

/// Whether an absolute path can follow `before`, which the slash of "GB/s" or "(a + b)/2" cannot.
inline bool may_precede_path(std::string_view before) {
  if (before.empty() || before.ends_with("-I") || before.ends_with("-L")) return true;
  return !is_word(before.back()) && !contains(".)]%", before.substr(before.size() - 1));
}

/// "threw: /home/me/kernel.hpp:8: failed" as "threw: kernel.hpp:8: failed". Web addresses stay as they are.
inline std::string without_folders(std::string_view text) {
  std::string result;
  for (std::size_t slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/')) {
    result += text.substr(0, slash);
    text.remove_prefix(slash);
    if (result.ends_with("http:") || result.ends_with("https:")) {
      const std::string_view address = text.substr(0, text.find_first_of(" \n"));
      result += address;
      text.remove_prefix(address.size());
      continue;
    }
    const std::size_t name = text.find_first_not_of('/');
    const bool has_name = name != std::string_view::npos && text[name] != ' ';
    const bool is_absolute = may_precede_path(result) && has_name;
    const bool is_quoted = !result.empty() && contains("'\"`", result.substr(result.size() - 1));
    std::string_view path = is_absolute ? leading_path(text, is_quoted) : text.substr(0, text.find_first_of(" :\n"));
    text.remove_prefix(path.size());
    // A file's path may also be relative, or follow a word or a colour's code with no space between.
    const bool is_deep = std::ranges::count(path, '/') > 1;
    const bool is_file = ends_in_file_name(path);
    if (is_absolute && (is_deep || is_file)) {
      path.remove_prefix(path.rfind('/', path.size() - 2) + 1);
    } else if (is_deep && is_file) {
      path.remove_prefix(path.rfind('/'));
    }
    result += path;
  }
  return result.append(text);
}

}  // namespace warptune::detail
