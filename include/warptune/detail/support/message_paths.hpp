// Takes the folders out of the paths in a message. They would show a machine's layout and its users' names.
#pragma once

#include <unistd.h>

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

/// Where the text ends that a path could be part of. A colon ends it, unless it is in a time of day in a folder's name.
inline std::size_t end_of_clause(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (contains("'\"`\n\t", text.substr(at, 1))) return at;
    if (text[at] != ':') continue;
    const std::size_t next = text.find_first_not_of("0123456789:.-+Z", at);
    const bool is_in_folder = next != std::string_view::npos && text[next] == '/' && is_digit(text[next - 1]);
    if (!is_in_folder) return at;
  }
  return text.size();
}

/// Whether `text` starts with a line's number, as compilers and assertions put it after a file's name.
inline bool starts_with_line_number(std::string_view text) {
  return text.size() > 1 && (text[0] == ':' || text[0] == '(') && is_digit(text[1]);
}

/// The path that `text` starts with. A folder's name may hold spaces and brackets. So the path goes on past them if it
/// stands in quotes, if a line's number follows it, or if this machine has that folder.
inline std::string_view leading_path(std::string_view text, bool is_quoted) {
  constexpr std::string_view enders = " ()[]<>,;";
  const std::string_view clause = text.substr(0, end_of_clause(text));
  std::string_view path = clause.substr(0, clause.find_first_of(enders));
  if (ends_in_file_name(path)) return path;
  for (std::size_t slash = clause.find('/', path.size()); slash != std::string_view::npos;
       slash = clause.find('/', slash + 1)) {
    if (contains(" ([<,;=", clause.substr(slash - 1, 1))) break;  // another path starts
    const std::string_view longer = clause.substr(0, clause.find_first_of(enders, slash));
    if (ends_in_file_name(longer) && starts_with_line_number(text.substr(longer.size()))) return longer;
    const bool is_folder = ::access(std::string(clause.substr(0, slash)).c_str(), F_OK) == 0;
    if (is_quoted || is_folder) path = longer;
  }
  return path;
}

/// Whether an absolute path can follow `before`, which the slash of "GB/s" or "(a + b)/2" cannot.
inline bool may_precede_path(std::string_view before) {
  if (before.empty() || before.ends_with("-I") || before.ends_with("-L")) return true;
  return !is_word(before.back()) && !contains(".)]>%", before.substr(before.size() - 1));
}

/// Whether `text` is a path whatever it is glued to, such as a colour's code or a compiler's option.
inline bool starts_with_usual_root(std::string_view text) {
  const std::size_t end = text.find('/', 1);
  return end != std::string_view::npos && is_among(" home Users root tmp mnt media scratch opt srv usr var workspace ",
                                                   std::string(text.substr(1, end - 1)));
}

/// The last name of a path. That of a home folder would be its user's.
inline std::string_view last_name_of(std::string_view path) {
  const std::size_t slash = path.rfind('/', path.size() - 2);
  const std::string_view folder = path.substr(0, slash);
  return folder == "/home" || folder == "/Users" ? "~" : path.substr(slash + 1);
}

/// "threw: /home/me/kernel.hpp:8: failed" as "threw: kernel.hpp:8: failed". A path that climbs out with ".." loses its
/// folders too. Other relative paths, web addresses and divisions stay as they are.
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
    const bool has_name = name != std::string_view::npos && text[name] != ' ' && text[name] != '*';
    const bool is_apart = may_precede_path(result);
    if (!has_name || !(is_apart || result.ends_with("..") || starts_with_usual_root(text))) {
      result += '/';
      text.remove_prefix(1);
      continue;
    }
    const bool is_quoted = !result.empty() && contains("'\"`", result.substr(result.size() - 1));
    const std::string_view path = leading_path(text, is_quoted);
    text.remove_prefix(path.size());
    if (std::ranges::count(path, '/') < 2 && !ends_in_file_name(path)) {
      result += path;
      continue;
    }
    if (!is_apart) result += '/';
    result += last_name_of(path);
  }
  return result.append(text);
}

}  // namespace warptune::detail
