// A forked process that answers requests, and whose crash or hang is an answer too.
#pragma once

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <functional>

#include <warptune/measure/outcome.hpp>
#include <warptune/support/children.hpp>
#include <warptune/support/clock.hpp>
#include <warptune/support/files.hpp>
#include <warptune/support/json.hpp>

namespace warptune::detail {

/// Memory that both processes see. The worker says what it is starting, and that restarts the time limit.
struct heartbeat {
  std::atomic<double> at{0};
  std::atomic<int> subject{-1};

  void beat() { at = steady_seconds(); }
};

class worker {
 public:
  using handler = std::function<json(const json& request, heartbeat& pulse)>;

  struct reply {
    json value;
    status state = status::ok;  // crash or timeout when there is no value
    std::string reason;
    int subject = -1;
  };

  explicit worker(handler serve) : serve_(std::move(serve)) {
    void* shared = ::mmap(nullptr, sizeof(heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) refuse_file("map memory for", "a worker process");
    pulse_ = new (shared) heartbeat;
  }
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;
  ~worker() {
    stop();
    ::munmap(pulse_, sizeof(heartbeat));
  }

  bool running() const { return child_ > 0; }

  /// Starts a process if none runs. One that is silent for `limit_seconds` is killed. An `error` in it is rethrown.
  reply ask(const json& request, double limit_seconds) {
    if (!running()) start();
    pulse_->subject = -1;
    pulse_->beat();
    send_line(channel_.get(), request);
    std::string line;
    while (!line.ends_with('\n')) {
      const double left = limit_seconds - (steady_seconds() - pulse_->at);
      if (left <= 0) {
        stop();
        return {{},
                status::timeout,
                fmt::format("still running after {}", time_text(1e3 * limit_seconds)),
                pulse_->subject};
      }
      pollfd waiting{channel_.get(), POLLIN, 0};
      if (::poll(&waiting, 1, static_cast<int>(std::min(left, 60.0) * 1e3) + 1) > 0 && !receive(channel_.get(), line)) {
        return {{}, status::crash, ending_text(stop()), pulse_->subject};
      }
    }
    json value = json::parse(line);
    if (value.contains("error")) {
      stop();
      throw error(value["error"].get<std::string>(), static_cast<exit_status>(value["exit"].get<int>()));
    }
    return {std::move(value), status::ok, "", pulse_->subject};
  }

  /// Ends the process, and gives its wait status.
  int stop() {
    int ending = 0;
    if (!running()) return ending;
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, &ending, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    channel_ = {};
    return ending;
  }

 private:
  static std::string ending_text(int ending) {
    if (WIFSIGNALED(ending))
      return fmt::format("ended by signal {} ({})", WTERMSIG(ending), ::strsignal(WTERMSIG(ending)));
    return fmt::format("exited with status {}", WEXITSTATUS(ending));
  }

  /// A failure to send shows up as the peer's death on the next read.
  static void send_line(int channel, const json& value) {
    const std::string line = json_text(value) + '\n';
    for (std::string_view left = line; !left.empty();) {
      const ssize_t sent = ::send(channel, left.data(), left.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      if (sent > 0) left.remove_prefix(static_cast<std::size_t>(sent));
    }
  }

  static bool receive(int channel, std::string& line) {
    char block[1 << 14];
    const ssize_t got = ::read(channel, block, sizeof block);
    if (got > 0) line.append(block, static_cast<std::size_t>(got));
    return got > 0 || (got < 0 && errno == EINTR);
  }

  void start() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) refuse_file("connect", "a worker process");
    descriptor ours(ends[0]);
    const descriptor theirs(ends[1]);
    const pid_t parent = ::getpid();
    std::fflush(nullptr);
    keep_children_waitable();
    child_ = ::fork();
    if (child_ < 0) refuse_file("start", "a worker process");
    if (child_ == 0) {
      ours = descriptor();
      detach(parent);
      serve_until_closed(theirs.get());
    }
    channel_ = std::move(ours);
  }

  static void detach(pid_t parent) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(0);
    for (const int each : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTERM}) std::signal(each, SIG_DFL);
    std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the supervisor, and no fault of the running candidate
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);  // what candidates print must not mix with --json
  }

  [[noreturn]] void serve_until_closed(int channel) {
    for (std::string line; receive(channel, line);) {
      if (!line.ends_with('\n')) continue;
      json value;
      try {
        value = serve_(json::parse(line), *pulse_);
      } catch (const error& failure) {
        value = {{"error", failure.what()}, {"exit", static_cast<int>(failure.status())}};
      } catch (const candidate_failure& failure) {
        value = {{"error", failure.reason}, {"exit", static_cast<int>(exit_status::check_failed)}};
      } catch (const std::exception& failure) {
        value = {{"error", failure.what()}, {"exit", static_cast<int>(exit_status::bad_input)}};
      } catch (...) {
        std::abort();  // unwinding further would run the supervisor's code in this process
      }
      std::fflush(stdout);
      send_line(channel, value);
      line.clear();
    }
    ::_exit(0);
  }

  handler serve_;
  heartbeat* pulse_ = nullptr;
  pid_t child_ = 0;
  descriptor channel_;
};

}  // namespace warptune::detail
