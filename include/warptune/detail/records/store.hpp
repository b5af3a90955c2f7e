// The append-only record file of a tuner. Whatever happens during a write, the whole records before it survive.
#pragma once

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

class record_store {
 public:
  /// With an empty path, records live only in memory. A file that does not exist yet holds none.
  explicit record_store(fs::path path);

  const record_set& records() const { return records_; }

  /// Stores a record, and keeps it as a later reader will see it.
  template <class Record>
  void append(const Record& record) {
    append_encoded(encode(record), !std::is_same_v<Record, measurement> && !std::is_same_v<Record, benchmark>);
  }

  /// Stores the schema unless it is the kernel's latest already.
  void keep_current(const kernel_schema& schema);

 private:
  void append_encoded(json object, bool durable);
  void append_line(std::string line, bool durable) const;

  fs::path path_;
  bool appendable_ = true;
  record_set records_;
};

}  // namespace warptune::detail
