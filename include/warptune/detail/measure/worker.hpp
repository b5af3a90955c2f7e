// A forked process that answers requests, and whose crash or hang is an answer too.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <functional>

#include <warptune/detail/measure/default_failure.hpp>
#include <warptune/detail/measure/wire.hpp>
#include <warptune/detail/process/children.hpp>
#include <warptune/detail/process/line_channel.hpp>
#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/records/statistics.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

/// Memory that both processes see. The worker says what it is starting, and that restarts the time limit.
struct heartbeat {
  std::atomic<double> at{0};
  std::atomic<int> entrant{-1};                      // what is running, in the numbering of whoever made the request
  std::array<std::atomic<std::int64_t>, 8> sizes{};  // at which it runs, if the worker itself chooses them
  std::atomic<double> stop_at{infinity};             // when the launch that runs now is no longer worth waiting for
  std::atomic<double> stopped_after_ms{0};           // what the device's timer would have read by then

  void beat(double extra_seconds = 0) { at = steady_seconds() + extra_seconds; }
};

/// An exception as an answer, which `throw_if_error` throws again in the process that asked.
inline json error_answer(const std::exception& failure) {
  const auto* ours = dynamic_cast<const error*>(&failure);
  json answer = {{"error", cause_of(failure)},
                 {"exit", static_cast<int>(ours != nullptr ? ours->status() : exit_status::bad_input)}};
  if (const auto* fault = dynamic_cast<const default_failure*>(&failure))
    answer.update({{"sizes", fault->sizes()}, {"fault", to_wire(fault->result())}});
  return answer;
}

inline void throw_if_error(const json& answer, const std::string& prefix = "") {
  if (!answer.contains("error")) return;
  const std::string message = prefix + answer["error"].get<std::string>();
  if (answer.contains("fault")) throw default_failure(message, answer["sizes"], outcome_from_wire(answer["fault"]));
  throw error(message, static_cast<exit_status>(answer["exit"].get<int>()));
}

class worker {
 public:
  using handler = std::function<json(const json& request, heartbeat& pulse)>;

  struct reply {
    json value;
    status state = status::ok;  // crash, timeout or abandoned when there is no value
    std::string reason;
    int entrant = -1;
    bool killed = false;  // by a signal from outside, which says nothing of what it was running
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
  const heartbeat& pulse() const { return *pulse_; }

  /// Starts a process if none runs.
  void send(const json& request) {
    if (!running()) start();
    pulse_->entrant = -1;
    pulse_->stop_at = infinity;
    pulse_->beat();
    looked_at_ = steady_seconds();
    channel_.send(request);
  }

  /// The reply, if it comes soon enough. A process that is silent for `limit_seconds` is killed. An `error` in it is
  /// rethrown.
  std::optional<reply> receive(double limit_seconds, int milliseconds) {
    if (std::optional<json> value = channel_.receive(milliseconds)) {
      if (value->contains("error")) stop();
      throw_if_error(*value);
      return reply{std::move(*value), status::ok, "", pulse_->entrant};
    }
    if (!channel_.open()) {
      const int ending = stop();
      const int signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
      return reply{{},
                   status::crash,
                   ending_text(ending),
                   pulse_->entrant,
                   signal == SIGKILL || signal == SIGTERM || signal == SIGHUP};
    }
    // A long gap between two looks means that the job was suspended, which is no candidate's fault.
    const double now = steady_seconds();
    if (now - std::exchange(looked_at_, now) > 1) {
      pulse_->at = std::max<double>(pulse_->at, now);
      pulse_->stop_at = infinity;
    }
    if (now >= pulse_->stop_at) {
      stop();
      return reply{{}, status::abandoned, "", pulse_->entrant};
    }
    if (now - pulse_->at < limit_seconds) return std::nullopt;
    stop();
    return reply{
        {}, status::timeout, fmt::format("still running after {}", time_text(1e3 * limit_seconds)), pulse_->entrant};
  }

  /// Ends the process, and gives its wait status.
  int stop() {
    const int ending = running() ? wait_or_kill(std::exchange(child_, 0), 0) : 0;
    channel_ = {};
    return ending;
  }

 private:
  static std::string ending_text(int ending) {
    if (WIFSIGNALED(ending))
      return fmt::format("ended by signal {} ({})", WTERMSIG(ending), ::strsignal(WTERMSIG(ending)));
    return fmt::format("exited with status {}", WEXITSTATUS(ending));
  }

  void start() {
    auto [ours, theirs] = connected_sockets();
    child_ = fork_bound_child();
    if (child_ == 0) {
      ours = descriptor();
      detach();
      serve_until_closed(line_channel(std::move(theirs)));
    }
    channel_ = line_channel(std::move(ours));
  }

  static void detach() {
    for (const int each : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTERM}) std::signal(each, SIG_DFL);
    std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the supervisor, and no fault of the running candidate
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);  // what candidates print must not mix with --json
  }

  [[noreturn]] void serve_until_closed(line_channel channel) {
    while (const std::optional<json> request = channel.receive(-1)) {
      json value;
      try {
        value = serve_(*request, *pulse_);
      } catch (const candidate_failure& failure) {
        value = error_answer(error(failure.reason, exit_status::check_failed));
      } catch (const std::exception& failure) {
        value = error_answer(failure);
      } catch (...) {
        std::abort();  // unwinding further would run the supervisor's code in this process
      }
      std::fflush(stdout);
      channel.send(value);
    }
    ::_exit(0);
  }

  handler serve_;
  heartbeat* pulse_ = nullptr;
  pid_t child_ = 0;
  double looked_at_ = 0;
  line_channel channel_;
};

/// Runs `work` once in a process of its own, which may crash, hang or open a device.
inline worker::reply run_apart(const std::function<json()>& work, double limit_seconds) {
  worker apart([&](const json& /*request*/, heartbeat& /*pulse*/) { return work(); });
  apart.send(json::object());
  std::optional<worker::reply> reply;
  while (!reply) reply = apart.receive(limit_seconds, 20);
  return std::move(*reply);
}

}  // namespace warptune::detail
