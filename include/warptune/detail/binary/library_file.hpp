// Maps a file that a linker takes into memory, so that only the parts that are looked at are read.
#pragma once

#include <sys/mman.h>

#include <memory>

#include <warptune/detail/binary/archive.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

/// An object file, a static library or a shared library.
class library_file {
 public:
  explicit library_file(const fs::path& path) : bytes_(map(path)) {
    if (!is_archive(bytes_) && !is_thin_archive(bytes_)) {
      members_ = {bytes_};
      return;
    }
    for (const archive_member& each : archive_members(bytes_))
      members_.push_back(is_thin_archive(bytes_) ? map(path.parent_path() / each.name) : each.bytes);
  }

  std::string_view bytes() const { return bytes_; }

  /// Those of a static library, or else the file itself.
  const std::vector<std::string_view>& members() const { return members_; }

 private:
  std::string_view map(const fs::path& path) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) refuse_file("read", path);
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size == 0) return {};
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) refuse_file("read", path);
    mappings_.emplace_back(start, [size](void* each) { ::munmap(each, size); });
    return {static_cast<const char*>(start), size};
  }

  std::vector<std::shared_ptr<void>> mappings_;
  std::string_view bytes_;
  std::vector<std::string_view> members_;
};

}  // namespace warptune::detail
