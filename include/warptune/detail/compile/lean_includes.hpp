// Finds the headers that a kernel needs, so that its variants compile without the rest of the tuner's file.
//
// This reads tokens and runs no preprocessor, so it is a guess that only speeds up a search. It keeps what is likely to
// change the kernel, so that the search times the code that will ship.
#pragma once

#include <warptune/detail/compile/declarations.hpp>
#include <warptune/detail/fingerprint/user_headers.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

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

/// Whether a toolchain header can go. That is so for C++'s own, and for a library whose version `words` do not mention.
inline bool is_dispensable(std::string_view quoted, const std::set<std::string>& words) {
  const std::string name(quoted.substr(1, quoted.size() - 2));
  if (name.starts_with("warptune/") || name.find_first_of("./") == std::string::npos) return true;
  for (const std::string library :
       {"CUB", "THRUST", "CUBLAS", "CUDNN", "CUFFT", "CUSPARSE", "CUSOLVER", "CUTLASS", "NCCL"}) {
    const auto macro = words.lower_bound(library + "_V");
    if (name.starts_with(lowered(library)) && (macro == words.end() || !macro->starts_with(library + "_V")))
      return true;
  }
  return false;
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
      return std::ranges::any_of(
          names, [&](const std::string& each) { return file.words.contains(each) && declares(file.tokens, each); });
    };
    const auto named_by_macro = [](const std::string& each) { return is_word(each.front()); };
    if (declared_in(own) || own.words.contains("undef") || std::ranges::any_of(own.libraries, named_by_macro))
      return std::nullopt;
    keep_if(declared_in);
    if (kept_.empty()) return std::nullopt;
    while (keep_if([&](const user_headers::file& file) { return sets_macros(file) || extends_kept(file); })) {
    }
    return extends_kept(own) ? std::nullopt : std::optional(directives());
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
      for (const fs::path& each : best->second) {
        const user_headers::file& file = headers_.read(each);
        if (!covered_.insert(each).second) continue;
        words_.insert(file.words.begin(), file.words.end());
        words_.insert(file.macros.begin(), file.macros.end());
      }
    }
    return covered_.size() > before;
  }

  /// An include guard does not count. Any other macro may be one that only the toolchain's headers read, as NDEBUG is.
  static bool sets_macros(const user_headers::file& file) {
    return file.macros.size() > (has_guard_macro(file) ? 1U : 0U);
  }

  /// A specialisation or an overload changes what a template means, and nothing fails without it.
  bool extends_kept(const user_headers::file& file) const {
    return specialises(file.tokens) || std::ranges::any_of(outer_functions(file.tokens), [&](const std::string& each) {
             return each == "operator" || (words_.contains(each) && !each.starts_with("WARPTUNE_"));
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
        continue;
      }
      const std::optional<fs::path> header = headers_.find(tokens[2], tuner_);
      if (!header && includes_left > 0 && !is_dispensable(tokens[2], words_)) text += line + '\n';
      if (header && kept_.contains(*header)) {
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
  std::set<fs::path> kept_;      // of the tuner's own includes
  std::set<fs::path> covered_;   // all that those reach
  std::set<std::string> words_;  // of all those
};

}  // namespace warptune::detail
