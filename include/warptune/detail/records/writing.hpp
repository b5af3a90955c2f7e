// What keeps record files whole: the lock that every writer takes, and the guard on all other output.
#pragma once

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

/// The file that has this name now, open for appending and locked. It is created if there is none.
class locked_records {
 public:
  explicit locked_records(const fs::path& path) {
    make_parent_folder(path);
    // Whoever held the lock may have put a new file in this one's place, and a line added to the old one would be lost.
    for (bool current = false; !current;) {
      file_ = descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
      if (!file_) refuse_file("write", path);
      locked_ = lock_file(file_.get(), F_WRLCK);
      struct stat held{};
      struct stat named{};
      current = ::fstat(file_.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino &&
                held.st_dev == named.st_dev;
    }
  }
  locked_records(const locked_records&) = delete;
  locked_records& operator=(const locked_records&) = delete;
  ~locked_records() { lock_file(file_.get(), F_UNLCK); }  // closing would not do, if a fork has copied the descriptor

  int get() const { return file_.get(); }
  bool locked() const { return locked_; }

 private:
  descriptor file_;
  bool locked_ = false;
};

/// Comments and the marker of a git conflict may come first.
inline bool starts_as_records(std::string_view text) {
  text = trimmed(text);
  while (text.starts_with('#') || text.starts_with("<<<<<<<") || text.starts_with("======="))
    text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
  const std::string_view first = text.substr(0, text.find('\n'));
  return first.starts_with('{') && (contains(first, "\"warptune\":") || contains(first, "\"warptune\" :"));
}

inline void refuse_to_overwrite_records(const fs::path& path) {
  if (file_exists(path) && starts_as_records(read_input(path)))
    refuse("the output would overwrite the records in {}", path.string());
}

/// For a header, a picture or an export, which a slip in a file's name must not put in the place of records.
inline bool replace_output(const fs::path& path, std::string_view content) {
  refuse_to_overwrite_records(path);
  return replace_file(path, content);
}

}  // namespace warptune::detail
