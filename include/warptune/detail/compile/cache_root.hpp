// Where the compile cache is, and how it stays within its size.
#pragma once

#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/units.hpp>

namespace warptune::detail {

inline std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline fs::path cache_root() {
  if (const std::string own = environment_text("WARPTUNE_CACHE_DIR"); !own.empty()) return fs::absolute(own);
  if (const std::string all = environment_text("XDG_CACHE_HOME"); !all.empty()) return fs::absolute(all) / "warptune";
  if (environment_text("HOME").empty()) refuse("there is no home folder for the compile cache; set WARPTUNE_CACHE_DIR");
  return fs::absolute(environment_text("HOME")) / ".cache/warptune";
}

inline std::int64_t cache_limit_bytes() {
  const std::string given = environment_text("WARPTUNE_CACHE_SIZE");
  return given.empty() ? std::int64_t{2} << 30 : parse_bytes(given, "WARPTUNE_CACHE_SIZE");
}

inline void mark_used(const fs::path& file) { ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0); }

/// Where the cache keeps the object file from which a library of members was linked.
inline fs::path object_of_library(fs::path library) { return library.replace_extension(".o"); }

/// The cache names its folders and files by hashes. Nothing else under its root is its own.
inline bool is_hash_name(const std::string& name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Deletes the files that were used longest ago, until the rest fit. Returns how many of them were in `own`.
inline std::size_t trim_cache(const fs::path& root, std::int64_t limit_bytes, const fs::path& own) {
  std::vector<std::tuple<std::time_t, long, std::int64_t, fs::path>> files;
  std::int64_t total = 0;
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(root, ignored)) {
    if (!is_hash_name(folder.path().filename()) || folder.is_symlink(ignored)) continue;
    for (const fs::directory_entry& each : fs::directory_iterator(folder, ignored)) {
      const std::string name = each.path().filename();
      struct stat status{};
      if (!is_hash_name(name.substr(0, name.find('.'))) && name != "profile") continue;
      if (::lstat(each.path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, each.path());
      total += status.st_size;
    }
  }
  if (total <= limit_bytes) return 0;
  std::ranges::sort(files);
  std::size_t own_lost = 0;
  for (const auto& [seconds, nanoseconds, bytes, path] : files) {
    if (total <= limit_bytes || !fs::remove(path, ignored)) continue;
    total -= bytes;
    own_lost += path.parent_path() == own ? 1U : 0U;
    ::rmdir(path.parent_path().c_str());  // only if that was its last file
  }
  return own_lost;
}

}  // namespace warptune::detail
