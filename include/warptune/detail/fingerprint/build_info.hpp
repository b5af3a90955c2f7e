// How a tuner was built. CMake writes it, the scanner adds to it, and the result is compiled into the tuner.
#pragma once

#include <warptune/detail/fingerprint/flags.hpp>
#include <warptune/detail/fingerprint/sources.hpp>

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

/// What follows the program in CXX or CUDACXX: the real compiler after a launcher such as ccache, and any flags.
inline parsed_flags compiler_arguments(const build_info& info) {
  return parse_flags(shell_words(info.one("compiler_arguments")));
}

/// The flags that the project and the tuner's target add.
inline parsed_flags compile_flags(const build_info& info) {
  std::vector<std::string> given = shell_words(info.one("flags"));
  for (const std::string& each : info.all("option")) {
    const std::vector<std::string> words = each.starts_with("SHELL:") ? shell_words(each.substr(6)) : std::vector{each};
    given.insert(given.end(), words.begin(), words.end());
  }
  for (const std::string& each : info.all("define")) given.push_back("-D" + each);
  return parse_flags(given);
}

/// Whether an "environment" line sets flags for nvcc.
inline bool sets_nvcc_flags(std::string_view setting) {
  return setting.starts_with("NVCC_") && contains(setting, "_FLAGS=");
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

inline std::vector<std::string> all_flags(const build_info& info) {
  std::vector<std::string> flags = compiler_arguments(info).flags;
  flags.erase(flags.begin(),
              std::ranges::find_if(flags, [](const std::string& each) { return each.starts_with('-'); }));
  std::ranges::copy(compile_flags(info).flags, std::back_inserter(flags));
  return flags;
}

/// The include folders that are not the toolchain's.
inline std::vector<fs::path> user_folders(const build_info& info) {
  std::vector<fs::path> folders;
  for (const std::string& each : info.all("include")) folders.push_back(fs::weakly_canonical(each));
  for (const std::string& each : all_flags(info)) {
    if (each.starts_with("-I")) folders.push_back(fs::weakly_canonical(each.substr(2)));
  }
  for (const std::string& each : info.all("toolchain_include")) std::erase(folders, fs::weakly_canonical(each));
  return folders;
}

/// Adds "code", the hash; "file" for each file read; "type" with each struct's name and the header to include; and
/// "valid" likewise.
inline build_info scanned(build_info info) {
  const fs::path source = fs::weakly_canonical(info.one("source"));
  const std::vector<std::string> flags = all_flags(info);
  std::vector<fs::path> folders = user_folders(info);
  source_scan scan(folders);
  scan.add(source);
  for (const std::string& each : info.all("linked_source")) {
    if (file_exists(each)) scan.add(each);
  }
  hasher code;
  code.add(info.one("toolchain"));
  for (const std::string& each : info.all("environment")) {
    if (sets_nvcc_flags(each) && info.one("language") == "CUDA") code.add(each);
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
