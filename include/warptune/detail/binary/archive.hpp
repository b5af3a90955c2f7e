// Lists the members of a static library.
#pragma once

#include <cstdlib>
#include <string>

#include <warptune/detail/binary/elf.hpp>

namespace warptune::detail {

inline bool is_archive(std::string_view bytes) { return bytes.starts_with("!<arch>\n"); }

/// It holds only the paths of its members.
inline bool is_thin_archive(std::string_view bytes) { return bytes.starts_with("!<thin>\n"); }

struct archive_member {
  std::string_view name;
  std::string_view bytes;  // empty in a thin archive
};

/// Leaves out the archive's own tables of symbols and of long names.
inline std::vector<archive_member> archive_members(std::string_view bytes) {
  constexpr std::size_t header_bytes = 60;
  const auto number = [](std::string_view text) { return std::strtoull(std::string(text).c_str(), nullptr, 10); };
  std::vector<archive_member> all;
  std::string_view long_names;
  for (std::size_t at = 8; at < bytes.size();) {
    const std::string_view header = slice(bytes, at, header_bytes);
    const bool is_table = header.starts_with("/ ") || header.starts_with("// ") || header.starts_with("/SYM64/");
    const std::uint64_t size = is_thin_archive(bytes) && !is_table ? 0 : number(header.substr(48, 10));
    const std::string_view content = slice(bytes, at + header_bytes, size);
    at += header_bytes + size + size % 2;
    if (header.starts_with("// ")) long_names = content;
    if (is_table) continue;
    std::string_view name = header.substr(0, header.substr(0, 16).find_first_of("/ "));
    if (header.starts_with('/')) {
      name = long_names.substr(std::min<std::size_t>(number(header.substr(1, 15)), long_names.size()));
      name = name.substr(0, name.find("/\n"));
    }
    all.push_back({.name = name, .bytes = content});
  }
  return all;
}

}  // namespace warptune::detail
