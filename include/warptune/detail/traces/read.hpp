// Reads a trace of allocations, in whichever format it is.
#pragma once

#include <warptune/detail/support/gzip.hpp>
#include <warptune/detail/traces/csv_trace.hpp>
#include <warptune/detail/traces/torch_trace.hpp>

namespace warptune::detail {

inline allocation_trace read_trace(const fs::path& path) {
  std::string text = read_unzipped(path);
  if (text.starts_with('\x80')) {
    refuse(
        "{} is a pickle; make JSON of it with: python3 -c 'import json, pickle, sys; "
        "json.dump(pickle.load(sys.stdin.buffer), sys.stdout)' <SNAPSHOT >snapshot.json",
        path.string());
  }
  text = normalized_text(std::move(text), path);
  const std::string_view start = trimmed(text);
  const bool is_json = start.starts_with('{') || (start.starts_with('[') && trimmed(start.substr(1)).starts_with('{'));
  return is_json ? torch_trace_reader().read(text, path) : csv_trace_reader().read(text, path);
}

}  // namespace warptune::detail
