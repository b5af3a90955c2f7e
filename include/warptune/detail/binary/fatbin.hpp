// Takes the cubins and the PTX out of the fat binaries that nvcc embeds in objects and programs.
#pragma once

#include <algorithm>
#include <functional>

#include <dlfcn.h>

#include <warptune/detail/binary/elf.hpp>

namespace warptune::detail {

inline constexpr std::uint32_t fatbin_magic = 0xba55ed50;

inline bool is_fatbin(std::string_view bytes) {
  return bytes.size() >= 4 && read_at<std::uint32_t>(bytes, 0) == fatbin_magic;
}

/// The system's library is loaded only when a compressed image needs it, so nothing has to link it.
template <class Function>
Function* decompressor(const char* library, const char* name) {
  void* handle = ::dlopen(library, RTLD_NOW);
  void* function = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (function == nullptr)
    throw error(std::string("its code is compressed; install ") + library + ", or build with --no-compress");
  return reinterpret_cast<Function*>(function);
}

struct fatbin_image {
  bool is_ptx = false;
  int arch = 0;
  std::string_view stored;
  std::uint64_t flags = 0;
  std::uint64_t unpacked_bytes = 0;
  bool alone = false;  // it is PTX, and its fat binary has no machine code

  std::string content() const {
    constexpr std::uint64_t lz4 = 0x2000;
    constexpr std::uint64_t zstd = 0x8000;
    if ((flags & (lz4 | zstd)) == 0) return std::string(stored);
    if (unpacked_bytes > (1U << 30U) || unpacked_bytes / 4096 > stored.size())
      throw error("it is damaged: an image claims to be too large");
    std::string bytes(unpacked_bytes, '\0');
    const std::size_t made =
        (flags & zstd) != 0
            ? decompressor<std::size_t(void*, std::size_t, const void*, std::size_t)>(
                  "libzstd.so.1", "ZSTD_decompress")(bytes.data(), bytes.size(), stored.data(), stored.size())
            : static_cast<std::size_t>(
                  decompressor<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe")(
                      stored.data(), bytes.data(), static_cast<int>(stored.size()), static_cast<int>(bytes.size())));
    if (made > bytes.size()) throw error("it is damaged: an image does not decompress");
    bytes.resize(made);
    return bytes;
  }
};

/// The fat binaries that nvcc has put into a host's file.
inline std::string_view embedded_fatbins(const elf_file& file) {
  const elf_file::section* code = file.find(".nv_fatbin");
  if (code == nullptr) code = file.find("__nv_relfatbin");
  return code == nullptr ? std::string_view() : code->bytes;
}

/// The images of the fat binaries that follow each other in `bytes`.
inline std::vector<fatbin_image> fatbin_images(std::string_view bytes) {
  std::vector<fatbin_image> images;
  while (bytes.find_first_not_of('\0') != std::string_view::npos) {
    bytes.remove_prefix(bytes.find_first_not_of('\0'));
    const std::size_t header_bytes = read_at<std::uint16_t>(bytes, 6);
    if (!is_fatbin(bytes) || header_bytes < 16) throw error("it is damaged: a fat binary has no header");
    std::string_view body = slice(bytes, header_bytes, read_at<std::uint64_t>(bytes, 8));
    bytes.remove_prefix(header_bytes + body.size());
    const auto first = std::ssize(images);
    while (!body.empty()) {
      const std::string_view header = slice(body, 0, read_at<std::uint32_t>(body, 4));
      const std::string_view payload = slice(body, header.size(), read_at<std::uint64_t>(header, 8));
      const auto kind = read_at<std::uint16_t>(header, 0);
      const auto packed_bytes = read_at<std::uint32_t>(header, 16);
      const fatbin_image image{kind == 1, read_at<std::uint16_t>(header, 28),
                               packed_bytes != 0 ? slice(payload, 0, packed_bytes) : payload,
                               read_at<std::uint64_t>(header, 40), read_at<std::uint64_t>(header, 56)};
      if (kind == 1 || kind == 2) images.push_back(image);
      body.remove_prefix(header.size() + payload.size());
    }
    if (std::ssize(images) > first)
      images.back().alone = std::all_of(images.begin() + first, images.end(), std::mem_fn(&fatbin_image::is_ptx));
  }
  return images;
}

}  // namespace warptune::detail
