// Works out from a failed batch's log which of its variants are to blame.
#pragma once

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/compile/recipe.hpp>
#include <warptune/detail/support/message_paths.hpp>

namespace warptune::detail {

/// Each variant's kernel, from PTX lines such as ".global .u64 warptune_variant_3 = _Z5scale...;".
inline std::map<std::size_t, std::string> kernels_in_ptx(std::string_view ptx) {
  std::map<std::size_t, std::string> symbols;
  for (std::size_t at = ptx.find(variant_marker); at != std::string_view::npos; at = ptx.find(variant_marker, at + 1)) {
    const std::string_view line =
        ptx.substr(at + variant_marker.size(), ptx.find_first_of(";\n", at) - at - variant_marker.size());
    const std::size_t equals = line.find(" = ");
    const auto slot = to_number<std::size_t>(line.substr(0, equals));
    if (slot && equals != std::string_view::npos) symbols[*slot] = line.substr(equals + 3);
  }
  return symbols;
}

/// Where a line of the log says that it is an error. A folder's name may hold these words too, hence the punctuation.
inline std::size_t error_position(std::string_view line) {
  const std::string lower = lowered(line);
  std::size_t first = std::string::npos;
  for (const char* word : {"error:", " error ", " fatal "}) first = std::min(first, lower.find(word));
  return first;
}

inline bool is_error_line(std::string_view line) { return error_position(line) != std::string::npos; }

/// Whether the log speaks of the machine's trouble, which may pass.
inline bool blames_machine(std::string_view log) {
  constexpr std::string_view signs[] = {"Killed",
                                        "signal terminated",
                                        "due to signal",
                                        "with signal",
                                        "No space left",
                                        "memory exhausted",
                                        "out of memory",
                                        "Memory allocation failure",
                                        "Cannot allocate memory",
                                        "quota exceeded",
                                        "File too large",
                                        "File size limit",
                                        "Too many open files",
                                        "Input/output error",
                                        "Stale file handle",
                                        "Read-only file system",
                                        "Permission denied",
                                        "Resource temporarily unavailable",
                                        "No such file or directory"};
  return std::ranges::any_of(signs, [&](std::string_view each) { return contains(log, each); });
}

/// A line of the log as a record's reason: short, and with no folder in it.
inline std::string reason_from(std::string_view line) {
  line = trimmed(line);
  line.remove_prefix(line.substr(0, error_position(line)).rfind('/') + 1);
  return printable(without_folders(line).substr(0, 600));
}

inline std::string first_error(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  const auto found = std::find_if(lines.begin(), lines.end(), is_error_line);
  return reason_from(found != lines.end() ? *found : lines.front());
}

/// The variants that the log names, each with the compiler's words.
inline std::map<std::size_t, std::string> blamed_variants(std::string_view log,
                                                          const std::map<std::size_t, std::string>& symbols) {
  std::map<std::size_t, std::string> blamed;
  const std::vector<std::string_view> lines = split(log, '\n');
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    for (const auto& [slot, symbol] : symbols) {
      const bool named = contains(*line, "'" + symbol + "'") && is_error_line(*line);
      if (named) blamed.emplace(slot, reason_from(replaced(std::string(*line), "'" + symbol + "' ", "")));
    }
    const std::size_t at = line->find(variant_marker);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = line->substr(at + variant_marker.size());
    const auto slot = to_number<std::size_t>(rest.substr(0, rest.find('_')));
    // g++ says where an instantiation came from before its error; nvcc and clang say it after.
    const bool ahead = contains(*line, "required from");
    auto cause = line;
    while (!is_error_line(*cause) && cause != (ahead ? lines.end() - 1 : lines.begin())) cause += ahead ? 1 : -1;
    if (slot && is_error_line(*cause)) blamed.emplace(*slot, reason_from(*cause));
  }
  return blamed;
}

}  // namespace warptune::detail
