// Variants come from the files and the compiler as they are now, and records carry the hash from when the tuner was
// built.
#pragma once

#include <warptune/detail/fingerprint/code_hash.hpp>

namespace warptune::detail {

class source_watch {
 public:
  source_watch() = default;
  /// A family's members are also compiled from its spaces, keys and sizes, which the hash of the code leaves out.
  explicit source_watch(bool with_declarations) : with_declarations_(with_declarations) {}

  /// Throws if the user's code has changed. It reads the files again only if their sizes or dates have.
  void check(const build_info& build) {
    std::vector<stamp> stamps;
    for (const std::string& each : build.all("file")) stamps.push_back(stamp_of(each));
    if (!stamps.empty() && stamps == stamps_) return;
    if (sources_hash(build) != sources_part(build.one("code")) ||
        (with_declarations_ && declarations_hash(build) != build.one("declarations"))) {
      refuse("{} or a file that it includes or names has changed since this tuner was built; build it again",
             build.one("source"));
    }
    stamps_ = std::move(stamps);
  }

  /// Throws also if there is no compiler, or if it is not the one that built the tuner.
  void check_with_compiler(const build_info& build) {
    const std::string compiler = build.one("compiler");
    if (compiler.empty())
      refuse("compiling variants needs the compiler and flags that warptune_add_tuning gives a tuner");
    if (stamp_of(compiler) != compiler_stamp_ && compiler_version(build) != build.one("compiler_version"))
      refuse("the compiler {} is gone or has changed since this tuner was built; run CMake, and build it again",
             compiler);
    compiler_stamp_ = stamp_of(compiler);
    check(build);
  }

 private:
  using stamp = std::pair<std::uintmax_t, fs::file_time_type>;

  static stamp stamp_of(const fs::path& file) {
    std::error_code ignored;
    return {fs::file_size(file, ignored), fs::last_write_time(file, ignored)};
  }

  bool with_declarations_ = false;
  std::vector<stamp> stamps_;
  std::optional<stamp> compiler_stamp_;
};

}  // namespace warptune::detail
