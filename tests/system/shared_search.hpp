// Runs one search on the stand-in, whose clock is fixed, in whatever way a test likes.
#pragma once

#include <set>

#include "../support/process.hpp"

class shared_search {
 public:
  /// `name` tells the files of one way from those of another.
  words tune(const std::string& name, const words& more = {}) const {
    return words{built("tune_scale"), "tune",  "--size",    "n=1000,12000", "--json",   "--allow-simulated",
                 "--namespace",       "tuned", "--records", records(name),  "--header", folder / (name + ".hpp")} +
           more;
  }

  words on(const std::string& devices = paths::arch) const {
    return on_stand_in(devices) + words{"WARPTUNE_LOCK_DIR=" + (folder / "")};
  }
  std::string records(const std::string& name) const { return folder / (name + ".jsonl"); }

  void check_like_one_process(const std::string& name) const {
    run(on() + tune("alone")).ok();
    CHECK(folder.read(name + ".hpp") == folder.read("alone.hpp"));
    CHECK(measured(name) == measured("alone"));
    CHECK(measured(name).size() == 38);
  }

  /// Once there are some results, signals the newest process that is `depth` generations below `top`.
  void kill_below(const process& top, int depth, const std::string& name, int signal = SIGKILL) const {
    for (int tries = 0; tries < 3000 && measured(name).size() < 4; ++tries) ::usleep(10'000);
    for (int tries = 0; tries < 1000; ++tries) {
      std::string id = std::to_string(top.id());
      for (int level = 0; level < depth && !id.empty(); ++level) id = trimmed(run({"pgrep", "-n", "-P", id}).out);
      if (!id.empty() && ::kill(std::stoi(id), signal) == 0) return;
    }
    FAIL("there was no process to kill");
  }

  scratch folder;

 private:
  std::multiset<std::string> measured(const std::string& name) const {
    std::multiset<std::string> all;
    for (const json& each : json_lines(records(name), "measurement"))
      all.insert(each["problem"].dump() + each["config"].dump());
    return all;
  }
};
