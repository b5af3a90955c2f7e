// Reads a text file as people and Windows save it, and gives plain UTF-8 with LF line ends.
#pragma once

#include <iconv.h>

#include <cstdint>

#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

/// The byte-order mark says which way round the `bytes` are.
inline std::string from_utf16(std::string bytes, const fs::path& path) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) refuse_file("convert from UTF-16", path);
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left > 0)
    throw error(path.string() + " starts as UTF-16, but is not at byte " + std::to_string(bytes.size() - in_left));
  text.resize(text.size() - out_left);
  return text;
}

inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

/// `path` is the file's name in a complaint.
inline std::string normalized_text(std::string bytes, const fs::path& path = "the file") {
  if (is_utf16(bytes)) bytes = from_utf16(std::move(bytes), path);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] == '\r' && at + 1 < bytes.size() && bytes[at + 1] == '\n') continue;
    bytes[kept++] = bytes[at] == '\r' ? '\n' : bytes[at];
  }
  bytes.resize(kept);
  return bytes;
}

inline std::string read_text(const fs::path& path) { return normalized_text(read_file(path), path); }

}  // namespace warptune::detail
