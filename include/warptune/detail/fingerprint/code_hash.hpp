// The hash of a tuner's code: its sources, its flags and its compiler.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/fingerprint/sources.hpp>

namespace warptune::detail {

/// Such a file, as that of a precompiled header, only names others by their full paths.
inline bool is_cmakes_own(std::string_view path) { return contains(path, "/CMakeFiles/"); }

/// Records hold the hash of these, so their order must never change: first the flags that the project declares, in the
/// order of their declarations, and then all others of the real command.
inline std::vector<std::string> hashed_flags(const build_info& info) {
  std::vector<std::string> declared = shell_words(info.one("compiler_arguments"));
  const auto is_flag = [](const std::string& each) { return each.starts_with('-'); };
  const std::vector<std::string> launched(declared.begin(), std::ranges::find_if(declared, is_flag));
  declared.erase(declared.begin(), std::ranges::find_if(declared, is_flag));
  std::ranges::copy(shell_words(info.one("flags")), std::back_inserter(declared));
  for (const std::string& each : info.all("option")) {
    const std::vector<std::string> words = each.starts_with("SHELL:") ? shell_words(each.substr(6)) : std::vector{each};
    declared.insert(declared.end(), words.begin(), words.end());
  }
  for (const std::string& each : info.all("define")) declared.push_back("-D" + each);

  std::vector<std::string> flags = parse_flags(declared).flags;
  for (const std::string& each : real_arguments(info).flags) {
    const bool known = std::ranges::count(declared, each) > 0 || std::ranges::count(launched, each) > 0;
    if (!known && !follows_properties(each)) flags.push_back(each);
  }
  return flags;
}

/// Adds "code", the hash; "file" for each file read; "type" with each struct's name and the header to include; and
/// "valid" and "shape" likewise.
inline build_info scanned(build_info info) {
  const fs::path source = fs::weakly_canonical(info.one("source"));
  const std::vector<std::string> flags = hashed_flags(info);
  std::vector<fs::path> folders = user_folders(info);
  source_scan scan(folders);
  scan.add(source);
  for (const std::string& each : info.all("linked_source")) {
    if (file_exists(each)) scan.add(each);
  }
  for (const std::string& each : info.all("input")) {
    if (file_exists(each)) scan.add(each);
  }

  hasher code;
  code.add(info.one("toolchain"));
  for (const std::string& each : info.all("environment")) {
    if (sets_nvcc_flags(each) && info.one("language") == "CUDA") code.add(each);
  }
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (i > 0 && (flags[i - 1] == "-include" || flags[i - 1] == "--pre-include") && !is_cmakes_own(flags[i]))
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
  for (const auto& [name, files] : scan.shape_functions()) add_places("shape", name, files);
  return info;
}

}  // namespace warptune::detail
