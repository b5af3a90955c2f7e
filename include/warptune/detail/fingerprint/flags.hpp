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
  std::vector<std::string> words;    // all that name no architecture, as they were given
  std::vector<std::string> flags;    // of those, the ones that name no include folder either
  std::vector<std::string> folders;  // in the order in which the compiler searches them
  std::vector<architecture_option> architectures;
};

inline parsed_flags parse_flags(const std::vector<std::string>& given) {
  using kind = architecture_option::kind;
  parsed_flags made;
  std::vector<std::string> system_folders;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::size_t first = i;
    const std::string name = given[i].substr(0, given[i].find('='));
    const auto among = [&](std::string_view names) { return is_among(names, name); };
    const auto value = [&]() -> std::string {
      if (name != given[i]) return given[i].substr(name.size() + 1);
      return i + 1 < given.size() ? given[++i] : ".";
    };
    const std::size_t architectures_before = made.architectures.size();
    if (among(" -I -iquote --include-path ")) {
      made.folders.push_back(value());
    } else if (among(" -isystem -idirafter --system-include ")) {
      system_folders.push_back(value());
    } else if (name.starts_with("-I")) {
      made.folders.push_back(given[i].substr(2));
    } else if (name.starts_with("-isystem")) {
      system_folders.push_back(given[i].substr(8));
    } else if (among(" -arch --gpu-architecture ")) {
      made.architectures.push_back({kind::arch, value()});
    } else if (among(" -code --gpu-code ")) {
      made.architectures.push_back({kind::code, value()});
    } else if (among(" -gencode --generate-code ")) {
      made.architectures.push_back({kind::gencode, value()});
    } else {
      made.flags.push_back(given[i]);
    }
    for (std::size_t word = first; word <= i && made.architectures.size() == architectures_before; ++word)
      made.words.push_back(given[word]);
  }
  made.folders.insert(made.folders.end(), system_folders.begin(), system_folders.end());
  return made;
}

/// Whether CMake writes this flag from a target's properties, such as its standard, and not from its options.
inline bool follows_properties(std::string_view flag) {
  if (flag.starts_with("-Xcompiler=")) flag.remove_prefix(11);
  constexpr std::string_view starts[] = {"-std=",
                                         "-fPI",
                                         "-fvisibility",
                                         "-flto",
                                         "-fno-fat-lto-objects",
                                         "-ccbin=",
                                         "-rdc=",
                                         "--sysroot=",
                                         "--target=",
                                         "--gcc-toolchain=",
                                         "-DCMAKE_INTDIR=",
                                         "-forward-unknown-to-host-compiler",
                                         "-fcolor-diagnostics",
                                         "-fno-color-diagnostics"};
  return std::ranges::any_of(starts, [&](std::string_view each) { return flag.starts_with(each); });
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
