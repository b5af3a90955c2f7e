// A project with a committed header, which goes through edits on a machine that has none of its devices.
#pragma once

#include <set>

#include "project.hpp"

struct replacement {
  std::string file;
  std::string from;
  std::string to;
};

struct project_edit {
  std::string kind;
  std::vector<replacement> changes;
  std::set<std::string> stale = {};  // kernels, or "KERNEL on DEVICE"; empty if it is harmless
};

class edited_project : public outside_project {
 public:
  edited_project(const std::string& name, words prefix = {"env"}) : outside_project(name, std::move(prefix)) {
    copy_warptune(path("third_party/warptune"));
  }

  /// "KERNEL on DEVICE" for each line of the header's summary that starts with `word`.
  std::set<std::string> summary(const std::string& word) const {
    const std::string header = read_file(path("tuned.hpp"));
    std::set<std::string> all;
    for (const std::string_view line : split(header, '\n')) {
      if (line.starts_with("// " + word + ": ")) all.emplace(line.substr(word.size() + 5));
    }
    return all;
  }

  /// The records as the first release would have written them.
  std::string as_released() const {
    std::string text;
    for (const char* type : {"schema", "measurement", "decision"}) {
      for (json& each : json_lines(path("records.jsonl"), type)) {
        each["code"] = "2f29d591bd39d534";
        each.erase("validation");
        text += json_text(each) + "\n";
      }
    }
    return text;
  }

  /// Harmless edits add up. Each real one is undone as the next is made, and the last one at the end.
  void go_through(const std::vector<project_edit>& edits) const {
    const std::set<std::string> tuned = summary("Tuned");
    const std::string header = read_file(path("tuned.hpp"));
    for (const project_edit& each : edits) {
      INFO(each.kind);
      const std::string records = read_file(path("records.jsonl"));
      const bool was_current = read_file(path("tuned.hpp")) == header;
      for (const replacement& one : each.changes) edit(one.file, one.from, one.to);
      const bool is_in_cmake = each.changes.front().file == "CMakeLists.txt";
      if (!is_in_cmake) CHECK(try_build("tuning_check").status != 0);
      build("tuning_header");
      CHECK(summary("Stale") == among(tuned, each.stale));
      CHECK(summary("Perhaps stale").empty());
      CHECK((try_build("tuning_check").status == 0) == each.stale.empty());
      if (each.stale.empty()) {
        CHECK(read_file(path("tuned.hpp")) == header);
        CHECK((!was_current || read_file(path("records.jsonl")) == records));
        continue;
      }
      for (const replacement& one : each.changes) edit(one.file, one.to, one.from);
    }
    build("tuning_header");
    build("tuning_check");
    CHECK(read_file(path("tuned.hpp")) == header);
  }

 private:
  static std::set<std::string> among(const std::set<std::string>& tuned, const std::set<std::string>& named) {
    std::set<std::string> all;
    for (const std::string& each : tuned) {
      if (std::ranges::any_of(named, [&](const std::string& name) { return each.starts_with(name); })) all.insert(each);
    }
    REQUIRE(all.size() >= named.size());
    return all;
  }
};
