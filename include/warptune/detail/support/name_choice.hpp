// Finds the devices or kernels that a name on the command line means. Every command follows this one rule.
#pragma once

#include <map>

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// From worst to best. Of all the names that there are, only those with the best fit count.
enum class name_fit : std::uint8_t {
  none,
  part,   // "H200" of "GH200", but never a part of a number, as "A10" is of "A100"
  words,  // "A100" of "NVIDIA A100-SXM4"
  whole,  // but for letter case, punctuation and the brand: "rtx 3090" of "NVIDIA GeForce RTX 3090"
  exact,
};

/// The words of a name in lower case, each between spaces.
inline std::string spaced_words(std::string_view name) {
  std::string spaced = lowered(name);
  const auto is_separator = [](char c) { return contains(" \t_-()", std::string_view(&c, 1)); };
  std::ranges::replace_if(spaced, is_separator, ' ');
  std::vector<std::string_view> words = split(spaced, ' ');
  std::erase(words, "");
  return " " + joined(words, " ") + " ";
}

inline std::string_view without_brand(std::string_view words) {
  for (const std::string_view brand : {" nvidia ", " geforce ", " tesla ", " amd ", " instinct "}) {
    if (words.starts_with(brand) && words != brand) words.remove_prefix(brand.size() - 1);
  }
  return words;
}

inline bool has_part_with_whole_numbers(std::string_view words, std::string_view part) {
  for (std::size_t at = words.find(part); at != std::string_view::npos; at = words.find(part, at + 1)) {
    const bool cuts_at_start = is_digit(part.front()) && is_digit(words[at - 1]);
    const bool cuts_at_end = is_digit(part.back()) && is_digit(words[at + part.size()]);
    if (!cuts_at_start && !cuts_at_end) return true;
  }
  return false;
}

/// `text` is the `name`, to which it may add an architecture.
inline name_fit fit_of(std::string_view wanted, std::string_view text, std::string_view name) {
  if (wanted == text || wanted == name) return name_fit::exact;
  const std::string asked = spaced_words(wanted);
  if (trimmed(asked).empty()) return name_fit::none;
  const std::string words = spaced_words(text);
  if (without_brand(asked) == without_brand(spaced_words(name)) || asked == words) return name_fit::whole;
  if (contains(words, asked)) return name_fit::words;
  return has_part_with_whole_numbers(words, trimmed(asked)) ? name_fit::part : name_fit::none;
}

/// Each thing's text, which may add an architecture, with its name.
using named_choices = std::map<std::string, std::string>;

inline name_fit best_fit(const named_choices& choices, std::string_view wanted) {
  name_fit best = name_fit::none;
  for (const auto& [text, name] : choices) best = std::max(best, fit_of(wanted, text, name));
  return best;
}

/// The texts of the things that `wanted` names.
inline std::vector<std::string> best_matches(const named_choices& choices, std::string_view wanted) {
  const name_fit best = best_fit(choices, wanted);
  std::vector<std::string> found;
  for (const auto& [text, name] : choices) {
    if (best != name_fit::none && fit_of(wanted, text, name) == best) found.push_back(text);
  }
  return found;
}

/// The same, but it refuses a name that matches nothing. `place`, if there is one, holds the choices.
inline std::vector<std::string> required_matches(const named_choices& choices, const std::string& wanted,
                                                 std::string_view noun, const std::string& place = "") {
  if (trimmed(wanted).empty()) refuse("--{} needs a name", noun);
  std::vector<std::string> found = best_matches(choices, wanted);
  if (!found.empty()) return found;
  std::vector<std::string> all;
  all.reserve(choices.size());
  for (const auto& [text, name] : choices) all.push_back(text);
  const std::string held = all.empty() ? "none" : printable(joined(all, ", "));
  if (place.empty()) refuse("no {} matches '{}'; choose from {}", noun, printable(wanted), held);
  refuse("{}: no {} matches '{}'; it has {}", place, noun, printable(wanted), held);
}

/// The text of the one thing that `wanted` names.
inline std::string only_match(const named_choices& choices, const std::string& wanted, std::string_view noun,
                              const std::string& place = "") {
  const std::vector<std::string> found = required_matches(choices, wanted, noun, place);
  if (found.size() == 1) return found.front();
  refuse("{}--{} '{}' could be any of {}", place.empty() ? "" : place + ": ", noun, printable(wanted),
         printable(joined(found, ", ")));
}

}  // namespace warptune::detail
