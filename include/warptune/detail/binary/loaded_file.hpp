// Finds the file that holds a function of this process: the program itself, or a library that it has loaded.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <string>

namespace warptune::detail {

struct loaded_file {
  std::string path = "/proc/self/exe";
  std::uintptr_t load_offset = 0;  // from the addresses in the file to those in this process
  bool is_program = true;
};

inline loaded_file file_holding(void (*function)()) {
  Dl_info info{};
  void* map = nullptr;
  if (::dladdr1(reinterpret_cast<const void*>(function), &info, &map, RTLD_DL_LINKMAP) == 0) return {};
  const auto& file = *static_cast<const link_map*>(map);
  if (file.l_name[0] == 0) return {.load_offset = file.l_addr};
  return {.path = file.l_name, .load_offset = file.l_addr, .is_program = false};
}

}  // namespace warptune::detail
