// Finds the one device or kernel of a file that a name on the command line means.
#pragma once

#include <map>

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// Each thing's text, which may add an architecture, with its name.
using named_choices = std::map<std::string, std::string>;

/// The text of the one thing that `wanted` names. A whole name wins over a part of another.
inline std::string only_match(const named_choices& choices, const std::string& wanted, std::string_view noun,
                              const std::string& file) {
  const std::string folded = lowered(trimmed(wanted));
  if (folded.empty()) refuse("--{} needs a name", noun);
  std::vector<std::string> exact;
  std::vector<std::string> whole;
  std::vector<std::string> partial;
  std::vector<std::string> all;
  for (const auto& [text, name] : choices) {
    if (wanted == text || wanted == name) exact.push_back(text);
    if (folded == lowered(text) || folded == lowered(name)) whole.push_back(text);
    if (contains(lowered(text), folded)) partial.push_back(text);
    all.push_back(text);
  }
  for (const std::vector<std::string>* found : {&exact, &whole, &partial}) {
    if (found->size() == 1) return found->front();
    if (found->size() > 1)
      refuse("{}: --{} '{}' could be any of {}", file, noun, printable(wanted), printable(joined(*found, ", ")));
  }
  const std::string held = all.empty() ? "none" : printable(joined(all, ", "));
  refuse("{}: no {} matches '{}'; it has {}", file, noun, printable(wanted), held);
}

}  // namespace warptune::detail
