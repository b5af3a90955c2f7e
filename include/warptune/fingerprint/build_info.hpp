// How a tuner was built. CMake writes it, the scanner adds to it, and the result is compiled into the tuner.
#pragma once

#include <warptune/fingerprint/sources.hpp>

namespace warptune::detail {

/// Lines of a key, a tab and a value. A key may repeat.
class build_info {
 public:
  build_info() = default;
  explicit build_info(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      const std::size_t tab = line.find('\t');
      if (tab != std::string_view::npos && tab + 1 < line.size())
        add(std::string(line.substr(0, tab)), std::string(line.substr(tab + 1)));
    }
  }

  void add(std::string key, std::string value) { lines_.emplace_back(std::move(key), std::move(value)); }

  std::vector<std::string> all(std::string_view key) const {
    std::vector<std::string> values;
    for (const auto& [name, value] : lines_) {
      if (name == key) values.push_back(value);
    }
    return values;
  }

  std::string one(std::string_view key) const {
    const std::vector<std::string> values = all(key);
    return values.empty() ? "" : values.front();
  }

  std::string text() const {
    std::string result;
    for (const auto& [name, value] : lines_) result.append(name).append("\t").append(value).append("\n");
    return result;
  }

 private:
  std::vector<std::pair<std::string, std::string>> lines_;
};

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

/// The compiler's arguments without the architectures, and with every way to name an include folder spelled -I.
inline std::vector<std::string> compile_flags(const build_info& info) {
  std::vector<std::string> given = shell_words(info.one("flags"));
  for (const std::string& each : info.all("option")) {
    const std::vector<std::string> words = each.starts_with("SHELL:") ? shell_words(each.substr(6)) : std::vector{each};
    given.insert(given.end(), words.begin(), words.end());
  }
  for (const std::string& each : info.all("define")) given.push_back("-D" + each);
  std::vector<std::string> flags;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string name = given[i].substr(0, given[i].find('='));
    const bool architecture =
        contains(" -arch --gpu-architecture -code --gpu-code -gencode --generate-code ", " " + name + " ");
    if (contains(" -I -isystem -iquote -idirafter --include-path --system-include ", " " + name + " ")) {
      flags.push_back("-I" + (name != given[i]     ? given[i].substr(name.size() + 1)
                              : ++i < given.size() ? given[i]
                                                   : "."));
    } else if (!architecture) {
      flags.push_back(given[i].starts_with("-isystem") ? "-I" + given[i].substr(8) : given[i]);
    } else if (name == given[i]) {
      ++i;
    }
  }
  return flags;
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

/// Changes when the compiler is replaced.
inline std::string compiler_stamp(const build_info& info) {
  std::error_code ignored;
  return std::to_string(fs::file_size(info.one("compiler"), ignored));
}

/// Adds what compilers take from their surroundings, so that variants are compiled later as the build is now.
inline build_info with_environment(build_info info) {
  for (const std::string name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(name.c_str());
    info.add("environment", value != nullptr ? name + "=" + replaced(value, "\n", " ") : name);
  }
  info.add("compiler_stamp", compiler_stamp(info));
  return info;
}

/// Adds "code", the hash; "file" for each file read; "type" with each struct's name and the header to include; and
/// "valid" likewise.
inline build_info scanned(build_info info) {
  const fs::path source = fs::weakly_canonical(info.one("source"));
  const std::vector<std::string> flags = compile_flags(info);
  std::vector<fs::path> folders;
  for (const std::string& each : info.all("include")) folders.push_back(fs::weakly_canonical(each));
  for (const std::string& each : flags) {
    if (each.starts_with("-I")) folders.push_back(fs::weakly_canonical(each.substr(2)));
  }
  for (const std::string& each : info.all("toolchain_include")) std::erase(folders, fs::weakly_canonical(each));

  source_scan scan(folders);
  scan.add(source);
  for (const std::string& each : info.all("linked_source")) {
    if (file_exists(each)) scan.add(each);
  }
  hasher code;
  code.add(info.one("toolchain"));
  for (const std::string& each : info.all("environment")) {
    if (each.starts_with("NVCC_") && contains(each, "_FLAGS=") && info.one("language") == "CUDA") code.add(each);
  }
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (i > 0 && (flags[i - 1] == "-include" || flags[i - 1] == "--pre-include"))
      scan.follow('"' + flags[i] + '"', source.parent_path());
    if (flags[i].starts_with("-D")) scan.follow(flags[i].substr(flags[i].find('=') + 1), source.parent_path());
    std::string portable = flags[i];
    for (const std::string& root : info.all("root")) portable = replaced(portable, root, "");
    if (shapes_code(portable)) code.add(portable);
  }
  scan.add_to(code);
  info.add("code", code.text());
  for (const fs::path& each : scan.files()) info.add("file", each.string());

  folders.push_back(source.parent_path());
  const auto add_places = [&](const char* key, const std::string& name, const std::vector<fs::path>& files) {
    for (const fs::path& file : files) {
      const auto inside = std::find_if(folders.begin(), folders.end(), [&](const fs::path& each) {
        return *file.lexically_relative(each).begin() != "..";
      });
      const std::string include = file.lexically_relative(inside != folders.end() ? *inside : folders.back()).string();
      info.add(key, name + "\t" + (file == source ? "" : include) + "\t" + file.string());
    }
  };
  for (const auto& [name, files] : scan.types()) add_places("type", name, files);
  for (const auto& [word, files] : scan.valid_functions()) add_places("valid", word, files);
  return info;
}

}  // namespace warptune::detail
