// The functions of store.hpp.
#pragma once

#include <warptune/detail/records/private_paths.hpp>
#include <warptune/detail/records/read.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/detail/records/writing.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

record_store::record_store(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  if (path_.empty() || !fs::exists(path_, ignored)) return;
  std::string bytes = read_between_writes(path_);
  appendable_ = !is_utf16(bytes);
  std::string text = normalized_text(std::move(bytes));
  const bool is_of_warptune = starts_as_records(text);
  record_collector lines(tie_order::by_text);
  try {
    lines.add_text(std::move(text), path_.string());
  } catch (const error& failure) {
    if (is_of_warptune) throw;
    refuse("{}; if it is another tool's file, give it as --prior, or convert it with 'warptune import'",
           failure.what());
  }
  records_ = std::move(lines).records();
}

void record_store::keep_current(const kernel_schema& schema) {
  const auto latest = std::find_if(records_.schemas.rbegin(), records_.schemas.rend(),
                                   [&](const kernel_schema& each) { return each.kernel == schema.kernel; });
  if (latest != records_.schemas.rend()) {
    kernel_schema now = decode_schema(encode(schema));
    now.at = latest->at;
    if (encode(now) == encode(*latest)) return;
  }
  append(schema);
}

void record_store::append_encoded(json object, bool durable) {
  object["at"] = timestamp();
  remove_folders(object);
  if (!path_.empty()) append_line(json_text(object) + '\n', durable);
  decode_into(records_, object);
}

/// The file is opened for each record, so that one which git or `merge` replaces meanwhile still gets it.
void record_store::append_line(std::string line, bool durable) const {
  if (!appendable_) refuse("{} is saved as UTF-16; save it as UTF-8 to add records to it", path_.string());
  const locked_records file(path_);
  off_t whole = ::lseek(file.get(), 0, SEEK_END);
  char last = '\n';
  if (whole > 0 && ::pread(file.get(), &last, 1, whole - 1) == 1 && last != '\n') {
    const std::string content = read_file(path_);
    const std::size_t start = content.find_last_of("\r\n") + 1;
    if (is_cut_short(trimmed(std::string_view(content).substr(start)))) {
      whole = static_cast<off_t>(start);
      if (::ftruncate(file.get(), whole) != 0) refuse_file("repair", path_);
    } else {
      line.insert(0, "\n");
    }
  }
  if (!write_all(file.get(), line) || (durable && ::fsync(file.get()) != 0 && errno != EINVAL)) {
    const int code = errno;
    [[maybe_unused]] const int undone = ::ftruncate(file.get(), whole);  // else the next append repairs it
    refuse_file("write", path_, code);
  }
}

}  // namespace warptune::detail
