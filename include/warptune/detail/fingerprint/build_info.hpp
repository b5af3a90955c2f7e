// How a tuner was built. CMake writes it, `warptune_scan` adds to it, and the result is compiled into the tuner.
#pragma once

#include <warptune/detail/fingerprint/flags.hpp>
#include <warptune/detail/support/files.hpp>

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

  template <std::predicate<const std::string&> Predicate>
  void erase_if(std::string_view key, Predicate unwanted) {
    std::erase_if(lines_, [&](const auto& line) { return line.first == key && unwanted(line.second); });
  }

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

/// The arguments with which the build compiles the tuner, less its source and its output.
inline parsed_flags real_arguments(const build_info& info) { return parse_flags(info.all("argument")); }

/// Whether an "environment" line sets flags for nvcc.
inline bool sets_nvcc_flags(std::string_view setting) {
  return setting.starts_with("NVCC_") && contains(setting, "_FLAGS=");
}

/// Adds what compilers take from their surroundings, so that variants are compiled later as the build is now.
inline build_info with_environment(build_info info) {
  for (const std::string name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(name.c_str());
    info.add("environment", value != nullptr ? name + "=" + replaced(value, "\n", " ") : name);
  }
  return info;
}

inline bool is_inside(const fs::path& file, const fs::path& folder) {
  return *file.lexically_relative(folder).begin() != "..";
}

/// The include folders that variables such as CPATH name.
inline std::vector<fs::path> environment_folders(const build_info& info) {
  std::vector<fs::path> folders;
  for (const std::string& setting : info.all("environment")) {
    const std::size_t value = setting.find("PATH=");
    if (value == std::string::npos || setting.starts_with("NVCC_")) continue;
    for (const std::string_view each : split(std::string_view(setting).substr(value + 5), ':')) {
      if (!each.empty()) folders.push_back(fs::weakly_canonical(fs::path(info.one("directory")) / each));
    }
  }
  return folders;
}

/// CMake counts those of the environment among them.
inline std::vector<fs::path> toolchain_folders(const build_info& info) {
  std::vector<fs::path> folders;
  for (const std::string& each : info.all("toolchain_include")) folders.push_back(fs::weakly_canonical(each));
  for (const fs::path& each : environment_folders(info)) std::erase(folders, each);
  return folders;
}

/// The include folders that are not the toolchain's.
inline std::vector<fs::path> user_folders(const build_info& info) {
  std::vector<fs::path> folders;
  for (const std::string& each : real_arguments(info).folders)
    folders.push_back(fs::weakly_canonical(fs::path(info.one("directory")) / each));
  std::ranges::copy(environment_folders(info), std::back_inserter(folders));
  for (const fs::path& each : toolchain_folders(info)) std::erase(folders, each);
  return folders;
}

/// The compiler and the build's arguments, as they work from any folder and for no particular architecture.
inline std::vector<std::string> compiler_command(const build_info& info) {
  const auto anchored = [&](const std::string& path) {
    const fs::path whole = fs::path(info.one("directory")) / path;
    std::error_code ignored;
    return fs::exists(whole, ignored) ? whole.string() : path;
  };
  const std::string path_options =
      " -I -iquote -isystem -idirafter -include -imacros --include-path --system-include --pre-include ";
  std::vector<std::string> words = {info.one("compiler")};
  for (const std::string& each : real_arguments(info).words) {
    const std::string name = each.substr(0, each.find('='));
    if (is_among(path_options, words.back())) {
      words.push_back(anchored(each));
    } else if (name != each && is_among(path_options, name)) {
      words.push_back(name + "=" + anchored(each.substr(name.size() + 1)));
    } else if (each.starts_with("-I") && each.size() > 2) {
      words.push_back("-I" + anchored(each.substr(2)));
    } else {
      words.push_back(each);
    }
  }
  return words;
}

}  // namespace warptune::detail
