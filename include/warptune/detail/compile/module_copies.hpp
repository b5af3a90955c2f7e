// This run's own copies of the modules that it uses. A worker loads a module by its path, long after the cache was
// asked for it, and any of the cache may have been deleted by then.
#pragma once

#include <sys/statvfs.h>

#include <memory>

#include <warptune/detail/process/temporary_folder.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

/// All objects of this class share one temporary folder, which goes away with the last that has used it.
class module_copies {
 public:
  /// Gives the path from which to load the cache's file `cached`, whose content is `bytes`. That is the file itself
  /// only if the temporary folder is full, or if the system runs no code from it.
  std::string add(const fs::path& cached, std::string_view bytes) {
    if (folder_ == nullptr) folder_ = shared_folder();
    struct statvfs mounted{};
    const bool runs_no_code = ::statvfs(folder_->path().c_str(), &mounted) == 0 && (mounted.f_flag & ST_NOEXEC) != 0;
    if (runs_no_code && cached.extension() != ".cubin") return cached;
    const fs::path copy = *folder_ / cached.filename();
    try {
      replace_file(copy, bytes, durability::none);
    } catch (const error& failure) {
      if (failure.cause() != std::errc::no_space_on_device) throw;
      return cached;
    }
    return copy;
  }

  /// Empty if it has none of that file.
  std::string find(const fs::path& cached) const {
    if (folder_ == nullptr || !file_exists(*folder_ / cached.filename())) return "";
    return *folder_ / cached.filename();
  }

 private:
  /// Each folder costs a process, and a family may have hundreds of compilers.
  static std::shared_ptr<temporary_folder> shared_folder() {
    static std::weak_ptr<temporary_folder> latest;
    std::shared_ptr<temporary_folder> folder = latest.lock();
    if (folder == nullptr) folder = std::make_shared<temporary_folder>();
    latest = folder;
    return folder;
  }

  std::shared_ptr<temporary_folder> folder_;
};

}  // namespace warptune::detail
