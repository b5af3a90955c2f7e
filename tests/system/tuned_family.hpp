// The records and the header of tune_members, in a folder of their own.
#pragma once

#include "../support/process.hpp"

namespace families {

inline words member_keys(const std::string& type) { return {"--key", "type=" + type + ",layout=rows,width=8"}; }

inline std::string member_name(const std::string& type) { return "fill<type=" + type + ", layout=rows, width=8>"; }

class tuned_family {
 public:
  /// Only one member is tuned, and no header is asked for.
  tuned_family() { tune("float"); }

  ended tuner(const std::string& command, const words& options = {}) const {
    return run(words{fixture("tune_members"), command, "--records", records} + options);
  }

  ended tool(const std::string& command, const words& options = {}) const {
    return run(words{built("warptune"), command, records} + options);
  }

  void tune(const std::string& type) const { tuner("tune", member_keys(type) + words{"--quiet"}).ok(); }

  /// The text that the tuner writes, which the records alone must give too. Neither may warn.
  std::string emit(const words& options = {}) const {
    CHECK(tuner("emit", words{"--header", header} + options).ok().err.empty());
    const scratch other;
    CHECK(tool("emit", words{"--output", other / "members_tuned.hpp"} + options).ok().err.empty());
    CHECK(other.read("members_tuned.hpp") == read_file(header));
    return read_file(header);
  }

  json look_up(const std::string& type) const {
    return tool("lookup", member_keys(type) + words{"--device", "CPU", "--size", "n=256", "--json"}).value();
  }

  ended compile(const std::string& source, const words& options) const {
    return run(words{paths::cxx, "-std=c++17", "-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Wshadow",
                     "-Werror", "-I" + folder / "", "-I" + in_source("tests/tuners"), source} +
               options);
  }

  void add_record(const json& record) const { replace_file(records, read_file(records) + json_text(record) + "\n"); }

  scratch folder;
  std::string records = folder / "members.jsonl";
  std::string header = folder / "members_tuned.hpp";
};

}  // namespace families
