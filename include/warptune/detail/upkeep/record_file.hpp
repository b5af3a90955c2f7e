// A record file as its lines, so that some can be left out while the others keep their bytes and their order.
#pragma once

#include <unordered_set>

#include <warptune/detail/records/read.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

/// One line that holds a record of a known type.
struct stored_record {
  std::size_t line = 0;  // from 0
  record_set decoded = {};
  context where = {};  // of a schema, only the kernel, the code and the time

  template <class Record>
  const Record* as(std::vector<Record> record_set::* list) const {
    return (decoded.*list).empty() ? nullptr : &(decoded.*list).front();
  }
};

/// In the order in which a header reads them.
using record_list = std::vector<const stored_record*>;

inline record_set decoded(const record_list& records) {
  record_set all;
  for (const stored_record* each : records) {
    record_set copy = each->decoded;
    move_records(copy, all);
  }
  return all;
}

class record_file {
 public:
  record_file(std::string bytes, const std::string& name) : bytes_(std::move(bytes)) {
    if (is_utf16(bytes_) || is_gzip(bytes_)) refuse("{} is gzipped or UTF-16; save it as plain UTF-8 first", name);
    split_lines();
    const std::string text = normalized_text(bytes_);
    std::unordered_set<std::string_view> seen;
    passed_over unknown;
    for (const record_line& each : lines_of_records(text, name)) {
      stored_record record{.line = each.number - 1};
      each.parse(name, [&](const json& object) { decode(record, object, unknown); });
      if (record.decoded.empty()) continue;
      known_lines_.push_back(record.line);
      if (seen.insert(each.text).second) records_.push_back(std::move(record));
    }
    unknown.tell_of(name);
    std::ranges::sort(records_, {}, [this](const stored_record& each) {
      return std::pair(std::string_view(each.where.at), trimmed(lines_[each.line]));
    });
  }
  record_file(const record_file&) = delete;
  record_file& operator=(const record_file&) = delete;

  /// A line that is repeated counts once.
  record_list records() const {
    record_list all;
    all.reserve(records_.size());
    for (const stored_record& each : records_) all.push_back(&each);
    return all;
  }

  /// How many lines hold a record of a known type, repeats too.
  std::size_t record_count() const { return known_lines_.size(); }

  std::size_t size_bytes() const { return bytes_.size(); }

  /// The file with no known records but these. Comments and records of unknown types stay.
  std::string text_with(const record_list& kept) const {
    std::vector<bool> stays(lines_.size(), true);
    for (const std::size_t line : known_lines_) stays.at(line) = false;
    for (const stored_record* each : kept) stays.at(each->line) = true;
    std::string text(byte_order_mark());
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      if (stays[line]) text += lines_[line];
    }
    return text;
  }

 private:
  std::string_view byte_order_mark() const { return bytes_.starts_with("\xef\xbb\xbf") ? "\xef\xbb\xbf" : ""; }

  /// The lines end where those of `normalized_text` do: at LF, CRLF or CR.
  void split_lines() {
    std::string_view rest = std::string_view(bytes_).substr(byte_order_mark().size());
    while (!rest.empty()) {
      std::size_t last = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
      if (rest.substr(last).starts_with("\r\n")) ++last;
      lines_.push_back(rest.substr(0, last + 1));
      rest.remove_prefix(last + 1);
    }
  }

  static void decode(stored_record& record, const json& object, passed_over& unknown) {
    decode_into(record.decoded, object);
    if (record.decoded.empty()) {
      unknown.name("unknown record type", member_as<std::string>(object, "type"));
    } else if (const kernel_schema* schema = record.as(&record_set::schemas)) {
      record.where.kernel = schema->kernel;
      record.where.code_hash = schema->code_hash;
      record.where.at = schema->at;
    } else {
      record.where = decode_context(object);
    }
  }

  std::string bytes_;
  std::vector<std::string_view> lines_;  // each with its line end
  std::vector<std::size_t> known_lines_;
  std::vector<stored_record> records_;
};

}  // namespace warptune::detail
