// The user's files that a compile of variants reads and the tuner's own does not, such as a header for another
// architecture. The hash of the code cannot cover them, so what is cached from them names them.
#pragma once

#include <map>

#include <warptune/detail/fingerprint/code_hash.hpp>

namespace warptune::detail {

/// Each file's hash, by its path from the tuner's source, so that checkouts can share it.
using extra_inputs = std::map<std::string, std::string>;

inline fs::path source_folder(const build_info& build) {
  return fs::weakly_canonical(build.one("source")).parent_path();
}

/// `rule` is what -MD has written in `folder`.
inline extra_inputs extra_inputs_in(const std::string& rule, const fs::path& folder, const build_info& build) {
  const std::vector<std::string> known = build.all("file");
  const file_owners owners(build);
  extra_inputs all;
  for (const fs::path& each : prerequisites(rule, folder)) {
    if (owners.is_the_users(each) && std::ranges::count(known, each.string()) == 0 &&
        !is_inside(each, fs::canonical(folder)))
      all[each.lexically_relative(source_folder(build))] = source_hash(each);
  }
  return all;
}

inline bool are_unchanged(const extra_inputs& inputs, const fs::path& folder) {
  return std::ranges::all_of(inputs, [&](const auto& each) {
    return file_exists(folder / each.first) && source_hash(folder / each.first) == each.second;
  });
}

}  // namespace warptune::detail
