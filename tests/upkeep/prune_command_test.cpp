#include <warptune/detail/records/store.hpp>
#include <warptune/detail/support/clock.hpp>

#include "../support/process.hpp"
#include "history.hpp"

namespace upkeep {

words prune_of(const std::string& file) { return {built("warptune"), "prune", file}; }

void edit_and_tune(history& past, int rounds) {
  for (int round = 0; round < rounds; ++round) past.edit(fmt::format("code{}", round)).tune(a100).tune(h100);
}

TEST_CASE("prune says what it drops, and a dry run says the same") {
  history past;
  edit_and_tune(past, 2);
  const words retire = prune_of(past.file) + words{"--device", "h100"};
  const std::string before = past.text();
  CHECK_THAT(run(retire + words{"--dry-run"}).ok().out,
             mentions("would retire the device H100 (sm_90)\nwould drop 61 of 82 records"));
  CHECK(past.text() == before);
  const json said = run(retire + words{"--json"}).value();
  CHECK(said["dropped"] == 61);
  CHECK(said["bytes_after"] == past.text().size());
  CHECK(run(retire).status == 2);
}

TEST_CASE("the released samples give the same header after a prune") {
  const std::string name = GENERATE("version_1", "version_1_benchmarks", "version_1_bounds", "version_1_validations");
  const scratch folder;
  const std::string file = folder.write("r.jsonl", read_file(in_source("tests/records/" + name + ".jsonl")));
  const auto derived = [&] {
    const ended emitted = run({built("warptune"), "emit", file, "--allow-simulated", "--output", folder / "t.hpp"});
    return std::pair(emitted.status == 0 ? folder.read("t.hpp") : emitted.err, json_lines(file, "benchmark"));
  };
  const auto before = derived();
  run(prune_of(file)).ok();
  CHECK(derived() == before);
}

TEST_CASE("a tuner that appends during prunes loses no record") {
  history past;
  edit_and_tune(past, 1);
  const std::string spare_lines = past.text();
  edit_and_tune(past, 3);
  record_store tuner(past.file);
  benchmark result;
  result.where = sample_context(100);
  result.subject = "tuned";
  result.result.measured_ms = 1;
  std::size_t appended = 0;
  for (int round = 0; round < 5; ++round) {
    REQUIRE(write_all(locked_records(past.file).get(), spare_lines));
    const process pruning(prune_of(past.file) + words{"--json"});
    siginfo_t ending{};
    while (::waitid(P_PID, static_cast<id_t>(pruning.id()), &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ending.si_pid == 0) {
      result.run = std::to_string(++appended);
      tuner.append(result);
      ::usleep(5000);
    }
    CHECK(pruning.wait().value()["dropped"] > 0);
  }
  CHECK(past.records().benchmarks.size() == appended);
}

TEST_CASE("a prune that is killed leaves the old file or the new one, and the next prune clears away its draft") {
  history past;
  edit_and_tune(past, 4);
  const std::string before = past.text();
  const stopwatch watch;
  run(prune_of(past.file)).ok();
  const double whole_run_us = 1e6 * watch.seconds();
  const std::string after = past.text();
  for (int tenths = 0; tenths <= 10; ++tenths) {
    replace_file(past.file, before);
    const process pruning(prune_of(past.file));
    ::usleep(static_cast<useconds_t>(whole_run_us * tenths / 10));
    pruning.send(SIGKILL);
    pruning.wait();
    CHECK((past.text() == before || past.text() == after));
  }

  // A limit on the size of files stops it in the middle of its writing.
  replace_file(past.file, before);
  CHECK(run(words{"sh", "-c", "ulimit -f 2; exec \"$@\"", "sh"} + prune_of(past.file)).status != 0);
  CHECK(past.text() == before);
  past.folder.write("records.jsonl.merging", after.substr(0, 100));
  run(prune_of(past.file)).ok();
  CHECK(past.text() == after);
  CHECK(std::distance(fs::directory_iterator(past.folder / ""), fs::directory_iterator()) == 1);
}

TEST_CASE("a union merge can bring a retired device back, and the same prune then retires it again") {
  history past;
  edit_and_tune(past, 2);
  const std::string base = past.folder.write("base", past.text());
  const std::string ours = past.folder.write("ours", past.text());
  run(prune_of(ours) + words{"--device", "H100"}).ok();
  past.tune(l40);
  run({"git", "merge-file", "--union", ours, base, past.file}).ok();
  CHECK_THAT(read_file(ours), mentions("H100") && mentions("L40"));

  run(prune_of(ours) + words{"--device", "H100"}).ok();
  past.prune({.devices = {"H100"}});
  CHECK(read_file(ours) == past.text());
}

}  // namespace upkeep
