// Which variants are compiled together for their digests.
#pragma once

#include <warptune/detail/machine_code/digest_source.hpp>

namespace warptune::detail {

/// The host's code from the compile for another target. As in an application, one pass for the host serves them all.
struct borrowed_host {
  std::shared_ptr<const std::string> object;
  std::vector<std::size_t> slots;  // in that compile, of each member
  std::set<std::string> files;     // that it has read
};

/// Variants of one build and one target.
struct digest_batch {
  std::vector<std::size_t> members;  // their places among all that are wanted
  source_places places = source_places::blanked;
  std::vector<std::vector<std::size_t>> borrowers = {};  // the members of batches that wait for its host's code
  std::optional<borrowed_host> host = {};
};

inline bool has_host_code(const wanted_variant& variant) { return !variant.how->makes_cubin; }

/// One batch for each build and target. A file with macros means something else for each variant, so those stand alone.
inline std::vector<digest_batch> first_batches(std::span<const wanted_variant> wanted,
                                               const std::vector<std::size_t>& missing) {
  std::vector<digest_batch> all;
  std::map<std::string, std::map<std::string, std::vector<std::size_t>>> by_build_and_target;
  for (const std::size_t each : missing) {
    const recipe& how = *wanted[each].how;
    const std::string target = how.for_gpu ? how.target.virtual_arch + " " + how.target.real_arch : "";
    if (how.macro_file.empty()) {
      by_build_and_target[how.build.text()][target].push_back(each);
    } else {
      all.push_back({.members = {each}});
    }
  }
  const auto is_launcher = [&](std::size_t each) {
    return has_host_code(wanted[each]) && wanted[each].how->for_gpu && wanted[each].how->uses_nvcc();
  };
  for (const auto& [build, by_target] : by_build_and_target) {
    std::optional<std::size_t> lender;
    for (const auto& [target, members] : by_target) {
      const bool has_launchers = std::ranges::any_of(members, is_launcher);
      if (has_launchers && lender) {
        all[*lender].borrowers.push_back(members);
        continue;
      }
      if (has_launchers) lender = all.size();
      all.push_back({.members = members});
    }
  }
  return all;
}

}  // namespace warptune::detail
