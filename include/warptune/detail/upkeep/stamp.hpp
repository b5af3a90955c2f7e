// HEADER.sha256, which says what a committed header was made from. cmake/header_stamp.cmake writes the same text.
#pragma once

#include <warptune/detail/upkeep/conflicts.hpp>

namespace warptune::detail {

struct listed_file {
  std::string sum;
  std::string name;  // relative to the header's folder
};

/// After a merge it holds what both sides say, so a note that should have one value may have two.
class header_stamp {
 public:
  explicit header_stamp(const fs::path& file) {
    const std::string text = both_sides(read_text(file));
    std::set<std::string_view> seen;
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (!seen.insert(line).second) continue;
      if (line.starts_with(note_mark)) {
        add_note(line.substr(note_mark.size()));
      } else if (!trimmed(line).empty() && !line.starts_with('#')) {
        if (line.size() <= sum_digits + 2 || line[sum_digits] != ' ')
          refuse("{}:{}: this is no checksum with a file's name", file.string(), number);
        files_.push_back({std::string(line.substr(0, sum_digits)), std::string(line.substr(sum_digits + 2))});
      }
    }
  }

  /// The values of the lines "# warptune: KEY VALUE", in their order.
  std::vector<std::string> notes(const std::string& key) const {
    const auto found = notes_.find(key);
    return found != notes_.end() ? found->second : std::vector<std::string>{};
  }

  /// Nothing if the note is missing, or the sides differ.
  std::optional<std::string> agreed(const std::string& key) const {
    const std::vector<std::string> values = notes(key);
    if (values.size() != 1) return std::nullopt;
    return values.front();
  }

  /// All listed files but the header and the records.
  std::vector<listed_file> sources(const std::string& header_name) const {
    std::vector<listed_file> all = files_;
    const std::optional<std::string> records = agreed("records");
    std::erase_if(all, [&](const listed_file& each) { return each.name == header_name || each.name == records; });
    return all;
  }

  /// The names and values of the header's options.
  std::vector<std::pair<std::string, std::string>> options() const {
    std::vector<std::pair<std::string, std::string>> all;
    for (const std::string& each : notes("option")) {
      const std::size_t equals = each.find('=');
      all.emplace_back(each.substr(0, equals), equals != std::string::npos ? each.substr(equals + 1) : "true");
    }
    return all;
  }

  /// The stamp of the same sources and options, for another header and other records.
  std::string text_for(const listed_file& header, const listed_file& records,
                       const std::vector<kernel_schema>& kernels) const {
    std::string text = note_line("tuning", notes("tuning").at(0)) + note_line("options", agreed("options").value());
    for (const std::string& each : notes("option")) text += note_line("option", each);
    text += note_line("records", records.name);
    for (const kernel_schema& each : kernels) text += note_line("kernel", each.kernel.name() + " " + each.code_hash);
    text += sum_lines({header}) + note_line("sources", agreed("sources").value()) + sum_lines({records});
    return text + sum_lines(sources(header.name));
  }

  static std::string sum_lines(const std::vector<listed_file>& files) {
    std::string text;
    for (const listed_file& each : files) text += fmt::format("{}  {}\n", each.sum, each.name);
    return text;
  }

 private:
  static constexpr std::string_view note_mark = "# warptune: ";
  static constexpr std::size_t sum_digits = 64;

  static std::string note_line(std::string_view key, std::string_view value) {
    return fmt::format("{}{} {}\n", note_mark, key, value);
  }

  void add_note(std::string_view note) {
    const std::size_t space = std::min(note.find(' '), note.size());
    notes_[std::string(note.substr(0, space))].emplace_back(note.substr(std::min(space + 1, note.size())));
  }

  std::map<std::string, std::vector<std::string>> notes_;
  std::vector<listed_file> files_;
};

}  // namespace warptune::detail
