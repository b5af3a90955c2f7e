// Reads a file that may be gzipped. The system's zlib is loaded only then, so nothing has to link it.
#pragma once

#include <dlfcn.h>
#include <sys/mman.h>

#include <memory>

#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

inline std::string read_unzipped(const fs::path& path) {
  std::string bytes = read_between_writes(path);
  if (!is_gzip(bytes)) return bytes;
  void* zlib = ::dlopen("libz.so.1", RTLD_NOW);
  if (zlib == nullptr) throw error(path.string() + " is gzipped, and zlib is not installed; unpack it first");
  const auto open = reinterpret_cast<void* (*)(int, const char*)>(::dlsym(zlib, "gzdopen"));
  const auto read = reinterpret_cast<int (*)(void*, void*, unsigned)>(::dlsym(zlib, "gzread"));
  const auto complaint = reinterpret_cast<const char* (*)(void*, int*)>(::dlsym(zlib, "gzerror"));
  // A pipe can be read only once, so zlib gets a copy.
  const descriptor copy(::memfd_create("gzip", MFD_CLOEXEC));
  if (!copy || !write_all(copy.get(), bytes) || ::lseek(copy.get(), 0, SEEK_SET) != 0) refuse_file("unpack", path);
  const std::unique_ptr<void, int (*)(void*)> file(open(::dup(copy.get()), "rb"),
                                                   reinterpret_cast<int (*)(void*)>(::dlsym(zlib, "gzclose")));
  if (!file) refuse_file("read", path);
  bytes.clear();
  char block[1 << 16];
  for (int got = 0; (got = read(file.get(), block, sizeof block)) > 0;) {
    if (bytes.size() + static_cast<std::size_t>(got) > most_file_bytes)
      throw error(path.string() + " unpacks to over 1 GiB, the most that warptune reads");
    bytes.append(block, static_cast<std::size_t>(got));
  }
  int code = 0;
  complaint(file.get(), &code);
  // A newer zlib passes a file with a damaged header through as it is.
  if (code != 0 || bytes.empty() || is_gzip(bytes))
    throw error(path.string() + " does not unpack: it is cut short, damaged or empty");
  return bytes;
}

/// The text of any file that a user gives a command.
inline std::string read_input(const fs::path& path) { return normalized_text(read_unzipped(path), path); }

}  // namespace warptune::detail
