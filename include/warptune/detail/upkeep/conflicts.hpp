// Reads a file in which git has left conflict markers, as the lines of both sides.
#pragma once

#include <warptune/detail/records/record_lines.hpp>

namespace warptune::detail {

/// The markers, and the common ancestor that the diff3 style shows, become blank lines. So each line keeps its number.
inline std::string both_sides(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  bool in_ancestor = false;
  for (std::string_view& line : lines) {
    const bool divides = line.starts_with("=======");
    if (line.starts_with("|||||||")) in_ancestor = true;
    if (divides) in_ancestor = false;
    if (in_ancestor || divides || line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) line = "";
  }
  return joined(lines, "\n");
}

/// Gives a record file with conflict markers the records of both sides, in the order of `merge`. So it does not matter
/// which branch was merged into which. Returns whether there were markers.
inline bool mend_records(const std::string& file) {
  if (!file_exists(file)) refuse("there is no record file {}", file);
  const locked_records held(file);
  const std::string text = read_text(file);
  const std::string mended = both_sides(text);
  if (mended == text) return false;
  record_lines lines;
  lines.add_text(mended, file);
  return replace_file(file, lines.text(), durability::on_disk, ".merging");
}

}  // namespace warptune::detail
