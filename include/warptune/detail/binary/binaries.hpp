// Finds the kernels in any binary that nvcc makes: a cubin, a fat binary, an object, a library or a program.
#pragma once

#include <warptune/detail/binary/archive.hpp>
#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/binary/fatbin.hpp>

namespace warptune::detail {

inline bool is_binary(std::string_view bytes) { return is_elf(bytes) || is_fatbin(bytes) || is_archive(bytes); }

inline void append_kernels(std::vector<kernel_resources>& all, const std::vector<kernel_resources>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// PTX tells only the kernels' names. The driver decides the rest when it compiles them.
inline std::vector<kernel_resources> read_ptx(std::string_view text, int arch) {
  constexpr std::string_view marker = ".entry ";
  std::vector<kernel_resources> all;
  for (std::size_t at = text.find(marker); at != std::string_view::npos; at = text.find(marker, at)) {
    at += marker.size();
    kernel_resources& made = all.emplace_back();
    made.symbol = text.substr(at, text.find_first_of("( \n", at) - at);
    made.arch = arch;
    made.stage = code_stage::ptx;
  }
  return all;
}

/// Relocatable code without a kernel gives one entry without a name, so that it does not go unseen.
inline std::vector<kernel_resources> read_image(std::string_view bytes) {
  std::vector<kernel_resources> all = read_cubin(bytes);
  if (!all.empty()) return all;
  if (const elf_file file(bytes); file.header().e_type == ET_REL) {
    all.emplace_back().arch = cubin_architecture(file);
    all.back().stage = code_stage::relocatable;
  }
  return all;
}

inline std::vector<kernel_resources> read_fatbins(std::string_view bytes) {
  std::vector<kernel_resources> all;
  for (const fatbin_image& each : fatbin_images(bytes)) {
    if (!each.is_ptx) append_kernels(all, read_image(each.content()));
    if (each.alone) append_kernels(all, read_ptx(each.content(), each.arch));
  }
  return all;
}

inline std::vector<kernel_resources> read_elf(std::string_view bytes) {
  const elf_file file(bytes);
  if (is_cubin(file)) return read_image(bytes);
  return read_fatbins(embedded_fatbins(file));
}

inline std::vector<kernel_resources> read_binary(std::string_view bytes) {
  if (is_fatbin(bytes)) return read_fatbins(bytes);
  if (!is_archive(bytes)) return read_elf(bytes);
  std::vector<kernel_resources> all;
  for (const archive_member& each : archive_members(bytes)) {
    if (is_elf(each.bytes)) append_kernels(all, read_elf(each.bytes));
  }
  return all;
}

}  // namespace warptune::detail
