// SHA-256 checksums, from the system's sha256sum.
#pragma once

#include <warptune/detail/process/child.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

class checksummer {
 public:
  std::string of_text(std::string_view text) const {
    constexpr std::size_t digits = 64;
    replace_file(folder_ / "text", text, durability::none);
    child_process program({"sha256sum", "text"}, {}, folder_.path(), folder_);
    while (!program.ending()) ::usleep(200);
    const std::string printed = read_file(folder_ / "log");
    if (program.ending() != 0 || printed.size() < digits) refuse("sha256sum failed: {}", printable(trimmed(printed)));
    return printed.substr(0, digits);
  }

  std::string of_file(const fs::path& file) const { return of_text(read_file(file)); }

  /// A checkout may have changed the line ends.
  bool file_has(const fs::path& file, const std::string& sum) const {
    if (!file_exists(file)) return false;
    const std::string bytes = read_file(file);
    if (of_text(bytes) == sum) return true;
    const std::string with_lf = replaced(bytes, "\r\n", "\n");
    return of_text(with_lf) == sum || of_text(replaced(with_lf, "\n", "\r\n")) == sum;
  }

 private:
  temporary_folder folder_;
};

}  // namespace warptune::detail
