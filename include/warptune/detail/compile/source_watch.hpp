// Variants come from the files as they are now, and records carry the hash from when the tuner was built.
#pragma once

#include <warptune/detail/fingerprint/code_hash.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

class source_watch {
 public:
  /// Throws if the code has changed. It reads the files again only if their sizes or dates have.
  void check(const build_info& build) {
    std::vector<std::pair<std::uintmax_t, fs::file_time_type>> stamps;
    std::error_code ignored;
    for (const std::string& each : build.all("file"))
      stamps.emplace_back(fs::file_size(each, ignored), fs::last_write_time(each, ignored));
    if (!stamps.empty() && stamps == stamps_) return;
    if (scanned(build).all("code").back() != build.one("code")) {
      refuse("{} or a file that it includes or names has changed since this tuner was built; build it again",
             build.one("source"));
    }
    stamps_ = std::move(stamps);
  }

 private:
  std::vector<std::pair<std::uintmax_t, fs::file_time_type>> stamps_;
};

}  // namespace warptune::detail
