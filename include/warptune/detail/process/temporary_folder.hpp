// A folder for a compiler's work, which goes away with that compiler however this process ends.
//
// A killed process can clear nothing away. So each folder has a sweeper: a small process that waits for this one's end.
#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>

#include <warptune/detail/process/children.hpp>

namespace warptune::detail {

/// The sweepers that a signal's handler has to wait for.
struct sweeper_list {
  struct alignas(8) entry {
    pid_t process;
    int socket;
  };
  std::array<std::atomic<entry>, 1024> entries{};
  std::atomic<pid_t> owner = 0;  // a forked process has the list, but not the sweepers
};

inline constinit sweeper_list sweepers;

inline constexpr std::array ending_signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// Ends the process by `signal`, once its compilers and their folders are gone. It is safe in a handler.
inline void sweep_and_end(int signal) {
  for (const auto& each : sweepers.entries) {
    const sweeper_list::entry sweeper = each;
    if (sweeper.process == 0 || sweepers.owner != ::getpid()) continue;
    ::shutdown(sweeper.socket, SHUT_WR);
    ::waitpid(sweeper.process, nullptr, 0);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Holds back the signals that end the process, for as long as it lives.
class ending_signals_held {
 public:
  ending_signals_held() {
    sigset_t held;
    ::sigemptyset(&held);
    for (const int signal : ending_signals) ::sigaddset(&held, signal);
    ::pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ending_signals_held(const ending_signals_held&) = delete;
  ending_signals_held& operator=(const ending_signals_held&) = delete;
  ~ending_signals_held() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class temporary_folder {
 public:
  temporary_folder() {
    const ending_signals_held until_listed;  // their handler knows only the folders whose sweepers are listed
    const char* root = std::getenv("TMPDIR");
    std::string pattern = fs::absolute(root != nullptr && *root != '\0' ? root : "/tmp") / "warptune-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) refuse_file("create the temporary folder", pattern);
    path_ = pattern;
    start_sweeper();
  }
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    if (listed_ != nullptr) listed_->store({});
    if (sweeper_ > 0) wait_or_kill(sweeper_, 0);
  }

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }

  /// Has the sweeper kill this group of processes first.
  void sweep_group(pid_t leader) const {
    const std::string line = std::to_string(leader) + '\n';
    ::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  }

 private:
  void start_sweeper() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    socket_ = descriptor(ends[0]);
    const descriptor theirs(ends[1]);
    const char* const script = R"(trap '' HUP INT QUIT TERM; exec 2>/dev/null; group=
      while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"; command -p rm -rf -- "$1")";
    const char* const command[] = {"sh", "-c", script, "sweeper", path_.c_str(), nullptr};
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // so it outlives the killing of our whole group
    keep_children_waitable();
    if (::posix_spawn(&sweeper_, "/bin/sh", &actions, &attributes, const_cast<char* const*>(command), environ) == 0)
      list_sweeper();
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  void list_sweeper() {
    if (sweepers.owner.exchange(::getpid()) != ::getpid()) {
      for (auto& each : sweepers.entries) each.store({});
    }
    for (auto& each : sweepers.entries) {
      if (sweeper_list::entry none{};
          listed_ == nullptr && each.compare_exchange_strong(none, {sweeper_, socket_.get()}))
        listed_ = &each;
    }
    for (const int signal : ending_signals) {
      struct sigaction current{};
      if (::sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
        std::signal(signal, sweep_and_end);
    }
  }

  fs::path path_;
  pid_t sweeper_ = 0;
  descriptor socket_;
  std::atomic<sweeper_list::entry>* listed_ = nullptr;
};

}  // namespace warptune::detail
