#include <thread>

#include <warptune/detail/support/hash.hpp>

#include "../support/process.hpp"

namespace {

/// Runs `script` in `folder`, with `command` as its "$@".
ended in_shell(const scratch& folder, const std::string& script, const words& command) {
  return run(words{"bash", "-c", "cd \"$0\" && " + script, folder / ""} + command);
}

template <class Condition>
bool soon(Condition holds) {
  for (int look = 0; look < 3000 && !holds(); ++look) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return holds();
}

/// How many processes work in a folder under `root`.
int working_in(const fs::path& root) {
  int count = 0;
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator("/proc"))
    count += fs::read_symlink(each.path() / "cwd", ignored).string().starts_with(root.string()) ? 1 : 0;
  return count;
}

words small_matmul(const scratch& folder) {
  return {"env",
          "WARPTUNE_CACHE_DIR=" + folder / "cache",
          "TMPDIR=" + folder / "tmp",
          built("tune_matmul"),
          "tune",
          "--size",
          "m=8",
          "--size",
          "n=8",
          "--size",
          "k=8",
          "--budget",
          "2",
          "--strategy",
          "random",
          "--jobs",
          "1"};
}

}  // namespace

TEST_CASE("a standard error that cannot be written stops nothing, and spoils no file") {
  const scratch folder;
  const std::string redirected = GENERATE("\"$@\" 2>/dev/full", "\"$@\" 2>&-", "exec 3> >(:); wait $!; \"$@\" 2>&3");
  in_shell(folder, redirected,
           {fixture("tune_sleeper"), "tune", "--budget", "3", "--records", "r.jsonl", "--header", "h.hpp"})
      .ok();
  CHECK(file_exists(folder / "h.hpp"));
  in_shell(folder, redirected,
           {built("warptune"), "import", folder.write("k.csv", "a,time\n1,2\n"), "--output", "r.jsonl"})
      .ok();
  CHECK(json_lines(folder / "r.jsonl", "measurement").size() == 4);
  CHECK(in_shell(folder, redirected, {built("warptune"), "emit", "absent", "--output", "h.hpp"}).status == 2);
}

TEST_CASE("a signal leaves no compiler and no temporary folder behind") {
  const scratch folder;
  fs::create_directory(folder / "tmp");
  const int signal = GENERATE(SIGTERM, SIGHUP, SIGKILL);
  const process tuner(words{"env", "--default-signal"} + small_matmul(folder));
  REQUIRE(soon([&] { return working_in(folder / "tmp") >= 2; }));
  tuner.send(signal);
  CHECK(tuner.wait().status == 128 + signal);
  if (signal != SIGKILL) CHECK(fs::is_empty(folder / "tmp"));
  CHECK(soon([&] { return fs::is_empty(folder / "tmp") && working_in(folder / "tmp") == 0; }));
}

TEST_CASE("Ctrl-C ends a tuner that waits for the device") {
  const scratch folder;
  const descriptor held(::creat((folder / ("warptune-" + hasher().add("host").text() + ".lock")).c_str(), 0600));
  ::fcntl(held.get(), F_SETFD, FD_CLOEXEC);
  ::flock(held.get(), LOCK_EX);
  const process tuner(
      {"bash", "-c", R"(WARPTUNE_LOCK_DIR="$0" exec "$1" tune 2>"$0/err")", folder / "", fixture("tune_sleeper")});
  REQUIRE(
      soon([&] { return file_exists(folder / "err") && contains(folder.read("err"), "waiting for another tuner"); }));
  tuner.send(SIGINT);
  CHECK(tuner.wait().status == 128 + SIGINT);
}

TEST_CASE("a full disk and a damaged module are forgotten once they have passed") {
  const scratch folder;
  fs::create_directory(folder / "tmp");
  const auto failures = [&](const std::string& records) {
    run(small_matmul(folder) + words{"--records", folder / records}).ok();
    const std::vector<json> all = json_lines(folder / records, "measurement");
    return fmt::format(
        "{} of {}", std::ranges::count_if(all, [](const json& each) { return !each.contains("time_ms"); }), all.size());
  };
  // As on a full disk, the compiler cannot write its files.
  const ended cramped = in_shell(folder, "ulimit -f 12; \"$@\"", small_matmul(folder) + words{"--records", "a.jsonl"});
  CHECK_THAT(cramped.out + cramped.err, mentions("compile"));
  CHECK(failures("a.jsonl") == "0 of 2");
  for (const fs::directory_entry& each : fs::recursive_directory_iterator(folder / "cache")) {
    if (each.path().extension() == ".so") replace_file(each, std::string(each.file_size(), '\0'));
  }
  CHECK(failures("b.jsonl") == "0 of 2");
}

TEST_CASE("a gzipped pipe reads like a file, and a lack of memory names the file") {
  const scratch folder;
  const words tool = {built("warptune")};
  CHECK_THAT(in_shell(folder, R"(printf 'a,time\n7,2\n' | gzip | "$1" export /dev/stdin --format csv)", tool).ok().out,
             mentions(",7,2,ok"));
#ifndef __SANITIZE_ADDRESS__
  const ended starved = in_shell(
      folder, R"(head -c 300M /dev/zero | gzip -1 >z.gz; ulimit -v 200000; "$1" import z.gz --output o)", tool);
  CHECK(starved.status == 2);
  CHECK_THAT(starved.err, mentions("z.gz: there is not enough memory"));
#endif
}

TEST_CASE("every command says what it passed over in a file") {
  const scratch folder;
  const auto [text, said] = GENERATE(table<std::string, std::string>({
      {"a,regs,time,GFLOP/s\n1,2,3,4\n#5,6,7,8\n",
       "passed over the column 'GFLOP/s'; 1 row behind a #\nk has the parameters a, regs"},
      {"a;time\n1;2.500\n", "the point in '2.500' is read as a decimal mark"},
      {R"({"tune_params_keys": ["a"], "objective": "power", "cache": {"1": {"a": 1, "time": 1, "power": 2}}})",
       "it was tuned for 'power'"},
      {R"({"results": [{"configuration": {"a": 1}, "invalidity": "correct", "times": {"runtimes": [1]}, "objectives": ["energy"]}]})",
       "it was tuned for 'energy'"},
  }));
  for (const words& command : {words{"emit"}, words{"report"}, words{"merge"}, words{"export", "--format", "csv"}}) {
    CHECK_THAT(
        run(words{built("warptune")} + command + words{folder.write("k.txt", text), "--output", folder / command[0]})
            .ok()
            .err,
        mentions(said));
  }
}
