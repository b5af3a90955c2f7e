// The hash of a tuner's code, which is the quick way to tell that nothing has changed.
#pragma once

#include <warptune/detail/fingerprint/code_parts.hpp>
#include <warptune/detail/fingerprint/compiler_inputs.hpp>
#include <warptune/detail/fingerprint/source_hash.hpp>

namespace warptune::detail {

/// The flags that can change machine code, without the paths of this checkout.
inline std::vector<std::string> portable_flags(const build_info& info) {
  std::vector<std::string> flags = real_arguments(info).flags;
  // What stands before the first flag is the compiler behind a launcher.
  flags.erase(flags.begin(),
              std::ranges::find_if(flags, [](const std::string& each) { return each.starts_with('-'); }));
  for (const std::string& each : info.all("environment")) {
    if (sets_nvcc_flags(each) && info.one("language") == "CUDA") flags.push_back(each);
  }
  for (std::string& flag : flags) {
    for (const std::string& root : info.all("root")) flag = replaced(flag, root, "");
  }
  std::erase_if(flags, [](const std::string& each) { return !shapes_code(each); });
  return flags;
}

/// Of each "file" and "linked_source" as it is now, and of the flags that the project states.
inline std::string sources_hash(const build_info& info) {
  std::set<std::string> files;
  for (const char* key : {"file", "linked_source"}) {
    for (const std::string& each : info.all(key)) files.insert(fs::weakly_canonical(each));
  }
  std::multiset<std::string> contents;
  for (const std::string& each : files) {
    if (file_exists(each)) contents.insert(source_hash(each));
  }
  hasher all;
  for (const std::string& each : contents) all.add(each);
  for (const std::string& each : portable_flags(info)) {
    if (!follows_properties(each)) all.add(each);
  }
  return all.text();
}

/// Of all the tokens of each "file", with the spaces, families and sizes that `sources_hash` leaves out.
inline std::string declarations_hash(const build_info& info) {
  hasher all;
  for (const std::string& each : info.all("file")) {
    if (file_exists(each)) all.add(joined(source_lexer::tokens_of(read_text(each)), " "));
  }
  return all.text();
}

/// Of the compiler, the `headers` that are not the user's, and the flags that CMake chooses.
inline std::string toolchain_hash(const build_info& info, const std::vector<fs::path>& headers) {
  std::set<std::string> contents;
  for (const fs::path& each : headers) contents.insert(hasher().add(read_file(each)).text());
  hasher all;
  all.add(info.one("compiler_version"));
  for (const std::string& each : contents) all.add(each);
  for (const std::string& each : portable_flags(info)) {
    if (follows_properties(each)) all.add(each);
  }
  return all.text();
}

inline std::string code_hash_of(const std::string& sources, const std::string& toolchain,
                                const std::multiset<std::string>& libraries) {
  hasher rest;
  rest.add(toolchain);
  for (const std::string& each : libraries) rest.add(each);
  return sources + "." + rest.text().substr(0, 8);
}

}  // namespace warptune::detail
