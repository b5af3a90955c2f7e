#include <warptune/detail/table/emit.hpp>

#include "../support/process.hpp"
#include "../support/sample_records.hpp"

namespace captured_server {

/// Its argument chooses how it lives and ends.
constexpr std::string_view program = R"(#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <fstream>
#include <thread>
#include "t.hpp"
void ask(int first, int last) { for (int n = first; n <= last; ++n) t::lookup({}, {n}); }
void limit_files(rlim_t bytes) { const rlimit most{bytes, RLIM_INFINITY}; setrlimit(RLIMIT_FSIZE, &most); }
void await_log() { while (std::ifstream("copy.sizes.csv").peek() == EOF) usleep(10'000); }
struct asks_late { bool asks = false; ~asks_late() { if (asks) ask(2, 2); } } late;
void ask_after_capture_ends() { if (late.asks) ask(3, 3); }
__attribute__((section(".fini_array.00050"), used)) void (*as_another_library)() = ask_after_capture_ends;
int main(int, char** argv) {
  alarm(120);
  const std::string_view mode = argv[1];
  if (mode == "idle") {
    ask(1, 100);
    await_log();
    raise(SIGTERM);
  } else if (mode == "full") {
    limit_files(300);
    ask(1, 100);
    await_log();
    limit_files(RLIM_INFINITY);
  } else if (mode == "no_room") {
    limit_files(0);
    ask(1, 100);
  } else if (mode == "no_main") {
    limit_files(0);
    ask(1, 100);
    pthread_exit(nullptr);
  } else if (mode == "fork") {
    std::thread busy([] { ask(1000, 20'000); });
    for (int child = 1; child <= 20; ++child) {
      if (fork() == 0) { alarm(120); ask(child, child); std::exit(0); }
    }
    for (int status = 0; wait(&status) > 0;) if (status != 0) _exit(1);
    busy.join();
  } else if (mode == "handler") {
    std::signal(SIGALRM, [](int) { std::exit(0); });
    ask(1, 1);
    ualarm(2000, 0);
    for (;;) ask(1, 1);
  } else {
    late.asks = true;
    ask(1, 1);
  }
})";

/// The calls of each size in the folder's log, every line of which has to be whole.
std::map<int, int> calls_in(const scratch& folder) {
  std::map<int, int> calls;
  const std::string log = folder.read("copy.sizes.csv");
  REQUIRE(log.starts_with("\nkernel,n,calls\n"));
  REQUIRE(log.ends_with('\n'));
  for (const std::string_view line : split(log, '\n')) {
    if (line.empty() || line == "kernel,n,calls") continue;
    const std::vector<std::string_view> cells = split(line, ',');
    calls[to_number<int>(cells.at(1)).value()] += to_number<int>(cells.at(2)).value();
  }
  return calls;
}

std::map<int, int> once_each(int first, int last) {
  std::map<int, int> calls;
  for (int n = first; n <= last; ++n) calls[n] = 1;
  return calls;
}

TEST_CASE("capture counts each call once through signals, forks and a full disk, and never ends or hangs the program") {
  const scratch built_in;
  kernel_table table;
  table.schema = sample_schema();
  table.configs = {{table.schema.default_config, {}}};
  write_header(built_in / "t.hpp", {table}, "t");
  run({paths::cxx, "-std=c++17", "-pthread", "-DWARPTUNE_CAPTURE", built_in.write("app.cpp", program), "-o",
       built_in / "app"})
      .ok();
  const auto in = [&](const scratch& folder, const char* mode) {
    return words{"env", "--default-signal", "-C", folder / "", built_in / "app", mode};
  };
  const scratch idle;
  const scratch full;
  const process idle_server(in(idle, "idle"));
  const process full_server(in(full, "full"));
  const scratch headless;
  const process server_without_main(in(headless, "no_main"));

  const scratch forked;
  run(in(forked, "fork")).ok();
  std::map<int, int> of_all = once_each(1000, 20'000);
  of_all.merge(once_each(1, 20));
  CHECK((calls_in(forked) == of_all));

  const scratch handled;
  run(in(handled, "handler")).ok();
  CHECK(calls_in(handled).at(1) > 0);

  const scratch destructed;
  run(in(destructed, "destructor")).ok();
  CHECK(calls_in(destructed) == once_each(1, 3));

  const scratch cramped;
  CHECK(run(in(cramped, "no_room")).status == 0);

  CHECK(idle_server.wait().status == 128 + SIGTERM);
  CHECK(calls_in(idle) == once_each(1, 100));
  CHECK_THAT(full_server.wait().ok().err, mentions("cannot add to ./copy.sizes.csv"));
  CHECK(calls_in(full) == once_each(1, 100));
  CHECK(server_without_main.wait().status == 0);
}

}  // namespace captured_server
