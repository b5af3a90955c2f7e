// Reads a text file as people and Windows save it, and gives plain UTF-8 with LF line ends.
#pragma once

#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

inline std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  const auto unit_at = [&](std::size_t at) -> unsigned {
    return static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]) +
           256U * static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]);
  };
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit_at(at);
    if (code >= 0xd800 && code < 0xdc00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit_at(at) & 0x3ffU);
    }
    const unsigned extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr unsigned lead[] = {0, 0xc0, 0xe0, 0xf0};
    text += static_cast<char>(lead[extra] | (code >> (6 * extra)));
    for (unsigned left = extra; left > 0; --left) text += static_cast<char>(0x80U | ((code >> (6 * (left - 1))) & 63U));
  }
  return text;
}

inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

inline std::string normalized_text(std::string bytes) {
  if (is_utf16(bytes)) bytes = from_utf16(bytes, bytes[0] == '\xfe');
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] == '\r' && at + 1 < bytes.size() && bytes[at + 1] == '\n') continue;
    bytes[kept++] = bytes[at] == '\r' ? '\n' : bytes[at];
  }
  bytes.resize(kept);
  return bytes;
}

inline std::string read_text(const fs::path& path) { return normalized_text(read_file(path)); }

}  // namespace warptune::detail
