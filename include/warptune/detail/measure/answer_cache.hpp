// Keeps a reference's answer across worker processes, so that a slow CPU reference runs once however many crash.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <vector>

#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

/// Made before the workers, which inherit it. It is only a cache: if it cannot store, the reference runs again.
class answer_cache {
 public:
  bool load(const std::vector<std::span<std::byte>>& results) const {
    std::size_t total = 0;
    for (const auto& each : results) total += each.size();
    if (!file_ || ::lseek(file_.get(), 0, SEEK_END) != static_cast<off_t>(total)) return false;
    void* mapped = ::mmap(nullptr, total, PROT_READ, MAP_SHARED, file_.get(), 0);
    if (mapped == MAP_FAILED) return false;
    const auto* next = static_cast<const std::byte*>(mapped);
    for (const auto& each : results) {
      std::copy_n(next, each.size(), each.data());
      next += each.size();
    }
    ::munmap(mapped, total);
    return true;
  }

  void store(const std::vector<std::span<std::byte>>& results) {
    if (!file_ || ::ftruncate(file_.get(), 0) != 0 || ::lseek(file_.get(), 0, SEEK_SET) != 0) return;
    for (const auto& each : results) {
      if (!write_all(file_.get(), {reinterpret_cast<const char*>(each.data()), each.size()})) return;
    }
  }

 private:
  descriptor file_{::memfd_create("warptune-answer", MFD_CLOEXEC)};
};

}  // namespace warptune::detail
