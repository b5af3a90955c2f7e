// Reads and writes files so that a failure names the file and leaves the old content whole.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <warptune/error.hpp>

namespace warptune::detail {

namespace fs = std::filesystem;

inline constexpr std::size_t most_file_bytes = std::size_t{1} << 30U;

[[noreturn]] inline void refuse_file(std::string_view action, const fs::path& path, int code = errno) {
  const std::error_code cause(code, std::generic_category());
  if (path.empty()) throw error("cannot " + std::string(action) + " a file whose name is empty", cause);
  throw error("cannot " + std::string(action) + " " + path.string() + ": " + cause.message(), cause);
}

class descriptor {
 public:
  descriptor() = default;
  explicit descriptor(int number) : number_(number) {}
  descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// False, with errno set, if not all of `bytes` could be written.
inline bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

/// All that is left of an open file. `path` is its name in complaints.
inline std::string read_rest(const descriptor& file, const fs::path& path) {
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) refuse_file("read", path);
  std::string content;
  char block[1 << 16];
  while (true) {
    if (std::max(content.size(), static_cast<std::size_t>(status.st_size)) > most_file_bytes) {
      throw error(path.string() + " is larger than 1 GiB, the most that warptune reads");
    }
    const ssize_t got = ::read(file.get(), block, sizeof block);
    if (got == 0) return content;
    if (got < 0 && errno != EINTR) refuse_file("read", path);
    if (got > 0) content.append(block, static_cast<std::size_t>(got));
  }
}

inline std::string read_file(const fs::path& path) {
  return read_rest(descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), path);
}

inline bool file_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

inline void make_parent_folder(const fs::path& path) {
  std::error_code failure;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), failure);
  if (failure) refuse_file("create the folder of", path, failure.value());
}

inline bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const fs::path first = fs::weakly_canonical(fs::absolute(a, ignored), ignored);
  return !first.empty() && first == fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

enum class durability : bool { none, on_disk };

/// Processes of different containers or machines may share a folder and a process id, hence the clock.
inline std::string unique_suffix() {
  return ".tmp" + std::to_string(::getpid()) + "-" +
         std::to_string(fs::file_time_type::clock::now().time_since_epoch().count() & 0xffffffff);
}

/// Replaces the file in one step, and only if its content differs. Returns whether it changed.
inline bool replace_file(const fs::path& named, std::string_view content, durability wanted = durability::on_disk,
                         const std::string& draft_suffix = unique_suffix()) {
  struct stat old{};
  const bool existed = ::stat(named.c_str(), &old) == 0;
  if (existed && !S_ISREG(old.st_mode)) {  // such as /dev/stdout, which a rename would destroy
    const descriptor stream(::open(named.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), content)) refuse_file("write", named);
    return true;
  }
  if (existed && read_file(named) == content) return false;
  std::error_code failure;
  const fs::path path = existed ? fs::canonical(named, failure) : named;  // writes through a symbolic link
  if (failure) refuse_file("write", named, failure.value());
  make_parent_folder(path);
  const std::string draft = path.string() + draft_suffix;
  const descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) refuse_file("write", named);
  if (existed) ::fchmod(file.get(), old.st_mode & 0777U);
  if (!write_all(file.get(), content) || (wanted == durability::on_disk && ::fsync(file.get()) != 0) ||
      ::rename(draft.c_str(), path.c_str()) != 0) {
    const int code = errno;
    ::unlink(draft.c_str());
    refuse_file("write", named, code);
  }
  return true;
}

/// Waits for a lock of `kind` on all of `file`. False if its file system has no locks. It is not `flock`'s lock, which
/// a script may hold around a command that writes the same file.
inline bool lock_file(int file, short kind) {
  struct flock whole{};
  whole.l_type = kind;
  while (::fcntl(file, F_OFD_SETLKW, &whole) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

/// Waits until no writer of records is in the middle of a line.
inline std::string read_between_writes(const fs::path& path) {
  const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) lock_file(file.get(), F_RDLCK);
  return read_rest(file, path);
}

}  // namespace warptune::detail
