// Finds which of a build's targets the driver would load on a device, so that variants are compiled for the same one.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>

namespace warptune::detail {

/// Names are as CMake has them: "86", "90a", "100f", or a word such as "native".
struct cuda_target {
  std::string virtual_arch;
  std::string real_arch;  // empty for PTX, which the driver compiles

  const std::string& name() const { return real_arch.empty() ? virtual_arch : real_arch; }
  int number() const { return std::atoi(name().c_str()); }
  bool operator==(const cuda_target&) const = default;
};

inline cuda_target plain_target(const std::string& name) { return {name, name}; }

/// The option that makes nvcc compile for this target.
inline std::string option_for(const cuda_target& target) {
  if (!is_digit(target.name().front())) return "-arch=" + target.name();
  const std::string code = target.real_arch.empty() ? "compute_" + target.virtual_arch : "sm_" + target.real_arch;
  return "-gencode=arch=compute_" + target.virtual_arch + ",code=" + code;
}

inline std::string without_suffix(const std::string& name) {
  return is_digit(name.front()) ? std::to_string(std::atoi(name.c_str())) : name;
}

/// Adds the targets in a list such as "[sm_80,compute_80]".
inline void add_codes(std::vector<cuda_target>& all, const std::string& virtual_arch, std::string list) {
  std::erase_if(list, [](char c) { return contains("[]\"\\", std::string_view(&c, 1)); });
  for (const std::string_view code : split(list, ',')) {
    if (code.starts_with("sm_")) all.push_back({virtual_arch, std::string(code.substr(3))});
    if (code.starts_with("compute_")) all.push_back({virtual_arch, ""});
  }
}

inline void add_targets(std::vector<cuda_target>& all, const std::vector<architecture_option>& options) {
  const auto bare = [](const std::string& name) { return name.substr(name.find('_') + 1); };
  std::string arch;
  std::string codes;
  for (const auto& [is, value] : options) {
    if (is == architecture_option::kind::arch) arch = value;
    if (is == architecture_option::kind::code) codes += value + ",";
    const std::size_t from = value.find("arch=");
    const std::size_t code = value.find("code=");
    if (is == architecture_option::kind::gencode && from != std::string::npos && code != std::string::npos)
      add_codes(all, bare(value.substr(from, value.find(',', from) - from)), value.substr(code + 5));
  }
  if (bare(arch).empty()) return;
  if (!codes.empty()) return add_codes(all, bare(arch), codes);
  if (!arch.starts_with("compute_")) all.push_back(plain_target(bare(arch)));
  all.push_back({arch.starts_with("compute_") ? bare(arch) : without_suffix(bare(arch)), ""});
}

/// From the build's command, and from the variables that give nvcc flags.
inline std::vector<cuda_target> targets_of(const build_info& build) {
  std::vector<cuda_target> all;
  std::vector<architecture_option> options = real_arguments(build).architectures;
  for (const std::string& each : build.all("environment")) {
    if (sets_nvcc_flags(each))
      std::ranges::copy(parse_flags(shell_words(each.substr(each.find('=') + 1))).architectures,
                        std::back_inserter(options));
  }
  add_targets(all, options);
  return all;
}

/// Machine code runs on later devices of its generation, and PTX on all later ones. A name that ends in "a" is for its
/// own architecture alone, and one that ends in "f" for its generation alone.
inline bool runs_on(const cuda_target& target, int arch) {
  if (target.number() > arch) return false;
  if (target.virtual_arch.ends_with('a') || target.real_arch.ends_with('a')) return target.number() == arch;
  return target.number() / 10 == arch / 10 || (target.real_arch.empty() && !target.virtual_arch.ends_with('f'));
}

/// The driver takes machine code before PTX, the newest of those, and of equals the most specific. Nothing if the
/// application could not run on `arch`.
inline std::optional<cuda_target> loaded_target(const build_info& build, int arch) {
  const auto rank = [](const cuda_target& each) {
    return std::tuple(!each.real_arch.empty(), each.number(),
                      (each.virtual_arch + each.real_arch).find('a') != std::string::npos,
                      each.virtual_arch.ends_with('f'), std::atoi(each.virtual_arch.c_str()));
  };
  std::optional<cuda_target> best;
  for (cuda_target each : targets_of(build)) {
    if (!is_digit(each.name().front()))
      each = plain_target(std::to_string(each.name() == "all-major" && arch >= 80 ? arch / 10 * 10 : arch));
    if (runs_on(each, arch) && (!best || rank(each) > rank(*best))) best = each;
  }
  return best;
}

/// What to compile for `arch`. Where the driver would compile PTX, the toolkit's ptxas compiles the same PTX.
inline cuda_target target_for(const build_info& build, int arch) {
  cuda_target target = loaded_target(build, arch).value_or(plain_target(std::to_string(arch)));
  if (target.real_arch.empty()) target.real_arch = target.number() == arch ? target.virtual_arch : std::to_string(arch);
  return target;
}

}  // namespace warptune::detail
