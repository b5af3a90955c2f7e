// Finds the headers that a kernel needs, so that its variants compile without the rest of the tuner's file.
//
// An application has only those headers too. This reads tokens and runs no preprocessor, so it may keep too little.
// Then the compile fails, and the whole file is used instead.
#pragma once

#include <warptune/detail/compile/user_headers.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// Whether the tokens seem to declare `name`. A use that looks like a declaration only keeps more than is needed.
inline bool declares(const user_headers::file& file, const std::string& name) {
  const std::vector<std::string>& tokens = file.tokens;
  for (std::size_t at = 1; file.words.contains(name) && at + 1 < tokens.size(); ++at) {
    if (tokens[at] != name || !contains(" ( = { : ; [ final ", " " + tokens[at + 1] + " ")) continue;
    const std::string& before = tokens[at - 1];
    if (is_word(before.front()) ? before != "return" : before == ")" || before == ">" || before == "*") return true;
  }
  return false;
}

/// A specialisation changes what a template means, and nothing fails without it.
inline bool specialises(const user_headers::file& file) {
  const std::vector<std::string>& tokens = file.tokens;
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    if (tokens[at] == "template" && tokens[at + 1] == "<" && tokens[at + 2] == ">") return true;
    if (tokens[at] != ">" || !contains(" struct class constexpr inline ", " " + tokens[at + 1] + " ")) continue;
    std::size_t end = at + 2;
    while (end + 1 < tokens.size() && (is_word(tokens[end].front()) || tokens[end] == "::")) ++end;
    if (tokens[end] == "<") return true;
  }
  return false;
}

/// The names that `expression` looks up, without members, namespaces and the two that the kernel's macro provides.
inline std::set<std::string> names_in(const std::string& expression) {
  const std::vector<std::string> tokens = source_lexer::tokens_of("( " + expression + " )");
  std::set<std::string> names;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    const std::string& word = tokens[at];
    if (is_word(word.front()) && !is_digit(word.front()) && tokens[at - 1] != "." && tokens[at + 1] != "::" &&
        word != "config" && word != "carrier" && word != "value")
      names.insert(word);
  }
  return names;
}

class lean_includes {
 public:
  lean_includes(const fs::path& tuner, std::vector<fs::path> folders) : tuner_(tuner), headers_(std::move(folders)) {
    for (const fs::path& each : headers_.read(tuner).includes) {
      reach_[each] = headers_.reached_from(each);
      all_.insert(reach_[each].begin(), reach_[each].end());
    }
  }

  /// The tuner's directives, less the includes that `names` do not need. Nothing if the tuner's own code matters.
  std::optional<std::string> directives_for(const std::set<std::string>& names) {
    const user_headers::file& own = headers_.read(tuner_);
    const auto declared_in = [&](const user_headers::file& file) {
      return std::ranges::any_of(names, [&](const std::string& each) { return declares(file, each); });
    };
    const auto named_by_macro = [](const std::string& each) { return is_word(each.front()); };
    if (declared_in(own) || specialises(own) || std::ranges::any_of(own.libraries, named_by_macro)) return std::nullopt;
    keep_if(declared_in);
    if (kept_.empty()) return std::nullopt;
    keep_if(specialises);
    while (keep_if([&](const user_headers::file& file) { return sets_a_used_macro(file, names); })) {
    }
    return directives();
  }

 private:
  /// Keeps each header that is `wanted`, through the tuner's include that brings least else. True if any was new.
  template <class Predicate>
  bool keep_if(Predicate wanted) {
    const std::size_t before = covered_.size();
    for (const fs::path& header : all_) {
      if (covered_.contains(header) || !wanted(headers_.read(header))) continue;
      const auto best = std::ranges::min_element(
          reach_, {}, [&](const auto& each) { return each.second.contains(header) ? each.second.size() : SIZE_MAX; });
      kept_.insert(best->first);
      covered_.insert(best->second.begin(), best->second.end());
    }
    return covered_.size() > before;
  }

  bool sets_a_used_macro(const user_headers::file& file, const std::set<std::string>& names) {
    return std::ranges::any_of(file.macros, [&](const std::string& macro) {
      const auto uses = [&](const fs::path& each) { return headers_.read(each).words.contains(macro); };
      return names.contains(macro) || uses(tuner_) || std::ranges::any_of(covered_, uses);
    });
  }

  /// A pragma after the last include is about the code that is left out.
  std::string directives() {
    std::string text;
    std::size_t includes_left = kept_.size();
    for (const std::string& line : source_lexer::directives_of(read_text(tuner_))) {
      const std::vector<std::string> tokens = source_lexer::tokens_of(line);
      if (tokens.size() < 3 || (tokens[1] == "pragma" && includes_left == 0)) continue;
      if (!tokens[1].starts_with("include")) {
        text += line + '\n';
      } else if (const auto header = headers_.find(tokens[2], tuner_); header && kept_.contains(*header)) {
        text += fmt::format("#include \"{}\"\n", header->string());
        includes_left -= std::min<std::size_t>(includes_left, 1);
      }
    }
    return text;
  }

  fs::path tuner_;
  user_headers headers_;
  std::map<fs::path, std::set<fs::path>> reach_;  // for each of the tuner's own includes
  std::set<fs::path> all_;
  std::set<fs::path> kept_;     // of the tuner's own includes
  std::set<fs::path> covered_;  // all that those reach
};

}  // namespace warptune::detail
