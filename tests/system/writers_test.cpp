#include <random>
#include <thread>

#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/detail/report/results.hpp>

#include "../support/process.hpp"

namespace {

/// Writes batch after batch of results of the kernel `name`, in one of four ways, and notes each one that it was told
/// is written.
[[noreturn]] void write_batches(const scratch& folder, const std::string& name, int way) try {
  const descriptor noted(::creat((folder / (name + ".noted")).c_str(), 0600));
  const std::string records = folder / "r.jsonl";
  record_store store(way < 2 ? records : "");
  for (std::int64_t batch = 0; batch < 25; ++batch) {
    if (way < 2) {
      measurement made;
      made.where.kernel = kernel_id(name);
      made.where.device.name = name;
      made.config = {{"batch", batch}};
      made.result.measured_ms = 1;
      way == 0 ? store.append(made) : store.append(as_result(made, "tuned"));
      ::usleep(5000);
    } else {
      const std::string file = folder / (name + "__d.csv");
      replace_file(file, fmt::format("batch,time\n{},1\n", batch));
      const std::string tool = built("warptune");
      const pid_t child = ::fork();
      if (child == 0) {
        ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
        ::dup2(STDOUT_FILENO, STDERR_FILENO);
        ::execl(tool.c_str(), "warptune", way == 2 ? "import" : "merge", file.c_str(), "--output", records.c_str(),
                nullptr);
      }
      int ending = 1;
      if (child == 0 || ::waitpid(child, &ending, 0) != child || ending != 0) ::_exit(1);
    }
    write_all(noted.get(), fmt::format("{} batch={}\n", name, batch));
  }
  ::_exit(0);
} catch (const std::exception&) {
  ::_exit(1);
}

}  // namespace

TEST_CASE("eight writers of one file, some killed at random, lose no record that they reported as written") {
  const scratch folder;
  std::mt19937 random(GENERATE(1U, 2U));
  std::vector<std::string> names;
  const auto start = [&] {
    const std::string name = names.emplace_back(fmt::format("w{}", names.size()));
    const pid_t child = ::fork();
    ::setpgid(child, 0);
    if (child == 0) write_batches(folder, name, static_cast<int>(names.size() % 4));
    return child;
  };
  std::array<pid_t, 8> writers{};
  std::ranges::generate(writers, start);
  for (int kill = 0; kill < 12; ++kill) {
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 40));
    pid_t& victim = writers[random() % writers.size()];
    ::kill(-victim, SIGKILL);
    ::waitpid(victim, nullptr, 0);
    victim = start();
  }
  for (const pid_t each : writers) {
    int ending = 1;
    ::waitpid(each, &ending, 0);
    CHECK(ending == 0);
  }

  const record_set records = load_records({folder / "r.jsonl"});
  std::set<std::string, std::less<>> kept = {""};
  for (const measurement& each : records.measurements)
    kept.insert(each.where.kernel.text() + " " + fields_text(each.config));
  for (const benchmark& each : records.benchmarks)
    kept.insert(each.where.kernel.text() + " " + fields_text(each.config));
  std::string noted;
  for (const std::string& name : names)
    noted += file_exists(folder / (name + ".noted")) ? folder.read(name + ".noted") : "";
  const std::vector<std::string_view> reported = split(noted, '\n');
  CHECK(reported.size() > 200);
  CHECK(std::ranges::count_if(reported, [&](std::string_view each) { return !kept.contains(each); }) == 0);
}

TEST_CASE("no header, export or picture takes the place of records") {
  const scratch folder;
  const std::string csv = folder.write("k.csv", "a,time\n1,2\n");
  const std::string records = folder / "r.jsonl";
  run({built("warptune"), "import", csv, "--output", records}).ok();
  const std::string marker = GENERATE("", "<<<<<<< HEAD\n");
  const std::string before = marker + read_file(records);
  folder.write("r.jsonl", before);
  for (const words& command :
       {words{built("warptune"), "emit", csv, "--output"}, words{built("warptune"), "report", csv, "--output"},
        words{built("warptune"), "export", csv, "--format", "csv", "--output"},
        words{built("warptune"), "occupancy", "--arch", "80", "--block", "32", "--registers", "32", "--svg"},
        words{fixture("tune_sleeper"), "tune", "--header"}}) {
    CHECK_THAT(run(command + words{records}).err, mentions("would overwrite the records"));
    CHECK(read_file(records) == before);
  }
}

TEST_CASE("a merge keeps comments, and does not wait for a script's own flock") {
  const scratch folder;
  const std::string records = folder / "r.jsonl";
  run({built("warptune"), "import", folder.write("k.csv", "a,time\n1,2\n"), "--output", records}).ok();
  folder.write("r.jsonl", "# by hand\n" + read_file(records));
  run({"flock", records, built("warptune"), "merge", folder.write("j.csv", "a,time\n1,2\n"), "--output", records}).ok();
  CHECK(read_file(records).starts_with("# by hand\n"));
  CHECK(load_records({records}).measurements.size() == 2);
}
