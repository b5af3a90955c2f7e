// Takes out of a binary's names and strings what only tells where and when it was built.
#pragma once

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// nvcc makes local names unique with hashes of the source's path, and with its own process id.
inline std::string without_module_ids(std::string_view text) {
  constexpr std::string_view signs[] = {"_GLOBAL__N_", "_INTERNAL_",    "__nv_static_",
                                        "tmpxft_",     "__fatbinwrap_", "__cudaRegisterLinkedBinary_"};
  if (std::ranges::none_of(signs, [&](std::string_view each) { return contains(text, each); }))
    return std::string(text);
  constexpr std::size_t hash_digits = 8;
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    result += text[at];
    const std::string_view next = text.substr(at + 1, hash_digits);
    const bool is_hash = next.size() == hash_digits && next.find_first_not_of("0123456789abcdef") == next.npos;
    if (text[at] == '_' && is_hash) at += hash_digits;
  }
  return result;
}

/// `roots` are the source and build folders, of which one may lie in the other.
inline std::string portable_text(std::string_view text, const std::vector<std::string>& roots) {
  std::string result = contains(text, "_") ? without_module_ids(text) : std::string(text);
  if (!contains(text, "/")) return result;
  std::vector<std::string> inner_first = roots;
  std::ranges::sort(inner_first, std::greater{});
  for (const std::string& each : inner_first) result = replaced(result, each, "");
  return result;
}

/// The string that starts at `offset`, without its end.
inline std::string_view string_at(std::string_view bytes, std::uint64_t offset) {
  bytes.remove_prefix(std::min<std::uint64_t>(offset, bytes.size()));
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace warptune::detail
