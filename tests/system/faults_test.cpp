#include <set>
#include <thread>

#include <warptune/detail/support/random.hpp>

#include "faults.hpp"

namespace {

words sleeper(const scratch& folder) {
  return {"env",   "SLEEPER_LOG=" + folder / "log", "WARPTUNE_LOCK_DIR=" + folder / "", fixture("tune_sleeper"), "tune",
          "--json"};
}

std::multiset<int> recorded_ids(const std::string& file) {
  std::multiset<int> ids;
  for (const json& each : json_lines(file, "measurement")) ids.insert(each["config"]["id"].get<int>());
  return ids;
}

/// One column of the sleeper's log: 0 for candidates, 1 for tuners.
std::vector<int> logged(const scratch& folder, std::size_t column) {
  std::vector<int> values;
  const std::string text = folder.read("log");
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) values.push_back(to_number<int>(split(line, ' ').at(column)).value());
  }
  return values;
}

void wait_for_records(const std::string& file, std::size_t count) {
  for (int tries = 0; tries < 6000 && recorded_ids(file).size() < count; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace

TEST_CASE("on the host each faulty candidate ends with the right status, and the right one wins") {
  const auto results = check_faults({fixture("tune_host_faults")});
  CHECK_THAT(results.at("crash"), mentions("signal 11"));
  CHECK(results.at("refuses") == "crash: threw: not today");
}

TEST_CASE("killed at 20 random moments, a tuner loses no record and measures none twice") {
  const scratch folder;
  const std::string file = folder / "records.jsonl";
  const words command = sleeper(folder) + words{"--records", file};
  random_source random(11);
  std::multiset<int> finished;
  for (int kill = 0; kill < 20; ++kill) {
    folder.write("log", "");
    const process tuner(command);
    if (kill % 4 != 0) wait_for_records(file, finished.size() + 1);
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(30'000)));
    tuner.send(SIGKILL);
    REQUIRE(tuner.wait().status == 128 + SIGKILL);
    for (const int id : logged(folder, 0)) {
      if (id != 0 && finished.contains(id)) FAIL("candidate " << id << " ran again");
    }
    const std::multiset<int> now = recorded_ids(file);
    REQUIRE(std::includes(now.begin(), now.end(), finished.begin(), finished.end()));
    finished = now;
  }
  CHECK(finished.size() >= 15);
  const json report = run(command).value();
  CHECK(report["reused"] == finished.size());
  const std::multiset<int> all = recorded_ids(file);
  CHECK(all.size() == 300);
  CHECK(std::set<int>(all.begin(), all.end()).size() == 300);
}

TEST_CASE("Ctrl-C ends the search and keeps the best so far") {
  const scratch folder;
  const process tuner(sleeper(folder) + words{"--records", folder / "r.jsonl", "--header", folder / "h.hpp"});
  wait_for_records(folder / "r.jsonl", 5);
  tuner.send(SIGINT);
  const ended result = tuner.wait();
  CHECK(result.value()["measured"] < 300);
  CHECK_THAT(result.err, mentions("interrupted"));
  CHECK(file_exists(folder / "h.hpp"));
}

TEST_CASE("a time limit ends the search") {
  const scratch folder;
  CHECK(run(sleeper(folder) + words{"--time", "200ms"}).value()["measured"] < 300);
}

TEST_CASE("two tuners never measure on one device at once") {
  const scratch folder;
  const process first(sleeper(folder) + words{"--budget", "40"});
  const process second(sleeper(folder) + words{"--budget", "40"});
  first.wait().ok();
  second.wait().ok();
  std::vector<int> tuners = logged(folder, 1);
  CHECK(std::unique(tuners.begin(), tuners.end()) - tuners.begin() == 2);
}

TEST_CASE("a full disk or a read-only folder gives a clear error, and leaves the old files whole") {
  const scratch folder;
  const words files = {"--records", folder / "out/r.jsonl", "--header", folder / "out/h.hpp"};
  run(sleeper(folder) + files + words{"--budget", "3"}).ok();
  const std::string records = folder.read("out/r.jsonl");
  const std::string header = folder.read("out/h.hpp");
  words hampered;
  std::string cause;
  SECTION("no room") {
    hampered = {"prlimit", "--fsize=" + std::to_string(std::min(records.size(), header.size()) + 50)};
    cause = "File too large";
  }
  SECTION("read-only") {
    for (const char* each : {"out/r.jsonl", "out"})
      fs::permissions(folder / each, fs::perms::owner_write, fs::perm_options::remove);
    if (::geteuid() == 0) hampered = {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"};
    cause = "Permission denied";
  }
  const ended tuned = run(hampered + words{fixture("tune_sleeper"), "tune"} + files);
  const ended emitted =
      run(hampered + words{fixture("tune_sleeper"), "emit", "--namespace", std::string(900, 'a')} + files);
  fs::permissions(folder / "out", fs::perms::owner_write, fs::perm_options::add);
  CHECK(tuned.status == 2);
  CHECK_THAT(tuned.err, mentions("cannot write " + folder / "out/r.jsonl: " + cause));
  CHECK(emitted.status == 2);
  CHECK_THAT(emitted.err, mentions("cannot write " + folder / "out/h.hpp: " + cause));
  CHECK(folder.read("out/r.jsonl") == records);
  CHECK(folder.read("out/h.hpp") == header);
  CHECK(std::distance(fs::directory_iterator(folder / "out"), {}) == 2);
  CHECK_THAT(run({fixture("tune_sleeper"), "emit", "--header", "/dev/full"}).err, mentions("No space left on device"));
}
