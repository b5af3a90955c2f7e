// Gives a kernel's symbol the name that its source has.
#pragma once

#include <array>
#include <cstdio>
#include <map>

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/binary/signature.hpp>

namespace warptune::detail {

/// With -rdc, nvcc puts "__nv_static_LENGTH_MODULE_" before the symbol of a kernel that has internal linkage.
inline std::string without_module_prefix(const std::string& symbol) {
  constexpr std::string_view mark = "__nv_static_";
  const std::size_t module = symbol.find('_', mark.size());
  if (!symbol.starts_with(mark) || module == std::string::npos) return symbol;
  const std::optional<std::uint16_t> length =
      to_number<std::uint16_t>(symbol.substr(mark.size(), module - mark.size()));
  if (!length || module + *length + 2 >= symbol.size()) return symbol;
  return symbol.substr(module + *length + 2);
}

/// The C++ library takes no symbol of over 1,024 characters, and CUTLASS's are longer. The symbol stays as it is if
/// c++filt cannot read it either.
inline std::string demangled_by_binutils(const std::string& symbol) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20U;
  const auto is_safe_in_shell = [](char c) { return is_word(c) || c == '$' || c == '.'; };
  if (!std::ranges::all_of(symbol, is_safe_in_shell)) return symbol;
  const std::string command = "exec 2>/dev/null; c++filt --no-recurse-limit --no-verbose '" + symbol + "'";
  // NOLINTNEXTLINE(bugprone-command-processor): the symbol has no character that a shell would read
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(::popen(command.c_str(), "re"), ::pclose);
  std::string name;
  std::array<char, 4096> block{};
  while (output && name.size() < most_bytes && std::fgets(block.data(), block.size(), output.get()) != nullptr)
    name += block.data();
  return name.ends_with('\n') ? std::string(trimmed(name)) : symbol;
}

inline bool is_mangled(std::string_view name) { return name.starts_with("_Z"); }

/// The whole signature, however long the symbol is.
inline std::string readable_signature(const std::string& symbol) {
  constexpr std::size_t longest_for_library = 1024;
  std::string signature = demangled(without_module_prefix(symbol));
  if (is_mangled(signature) && signature.size() > longest_for_library) {
    static thread_local std::map<std::string, std::string> known;  // each costs a process
    const auto [place, is_new] = known.try_emplace(signature);
    if (is_new) place->second = demangled_by_binutils(signature);
    signature = place->second;
  }
  return signature;
}

/// "scale<config{256, 4}>": no return type and no parameters.
inline std::string readable_name(const std::string& symbol) {
  const signature_parts parts = split_signature(readable_signature(symbol));
  return parts.name + parts.arguments;
}

}  // namespace warptune::detail
