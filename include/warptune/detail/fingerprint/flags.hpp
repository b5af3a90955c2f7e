// Reads a compiler's command line.
#pragma once

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// Splits a command line's text at spaces outside quotes.
inline std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (c == ' ' && quote == 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// One of nvcc's options that name architectures.
struct architecture_option {
  enum class kind : std::uint8_t { arch, code, gencode } is;
  std::string value;
};

struct parsed_flags {
  std::vector<std::string> flags;  // with every way to name an include folder spelled -I
  std::vector<architecture_option> architectures;
};

inline parsed_flags parse_flags(const std::vector<std::string>& given) {
  using kind = architecture_option::kind;
  parsed_flags made;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string name = given[i].substr(0, given[i].find('='));
    const auto among = [&](std::string_view names) { return contains(names, " " + name + " "); };
    const auto value = [&]() -> std::string {
      return name != given[i] ? given[i].substr(name.size() + 1) : ++i < given.size() ? given[i] : ".";
    };
    if (among(" -I -isystem -iquote -idirafter --include-path --system-include ")) {
      made.flags.push_back("-I" + value());
    } else if (among(" -arch --gpu-architecture ")) {
      made.architectures.push_back({kind::arch, value()});
    } else if (among(" -code --gpu-code ")) {
      made.architectures.push_back({kind::code, value()});
    } else if (among(" -gencode --generate-code ")) {
      made.architectures.push_back({kind::gencode, value()});
    } else {
      made.flags.push_back(given[i].starts_with("-isystem") ? "-I" + given[i].substr(8) : given[i]);
    }
  }
  return made;
}

/// Whether a flag can change the machine code.
inline bool shapes_code(std::string_view flag) {
  if (flag.starts_with("-Xcompiler=")) flag.remove_prefix(11);
  const auto harmless = [](std::string_view part) {
    return (part.starts_with("-W") && !part.starts_with("-Wp") && !part.starts_with("-Wa")) ||
           part.starts_with("-Wall") || part.starts_with("-Wpedantic") || part.starts_with("--Werror") ||
           part.starts_with("-fdiagnostics") || part.starts_with("-I") ||
           contains(" -g -w -pipe -lineinfo --generate-line-info --no-compress ", " " + std::string(part) + " ");
  };
  const std::vector<std::string_view> parts = split(flag, ',');
  return !std::all_of(parts.begin(), parts.end(), harmless);
}

}  // namespace warptune::detail
