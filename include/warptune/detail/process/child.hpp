// A compiler running in the background, with its output in the file "log" of a temporary folder.
#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <optional>
#include <vector>

#include <warptune/detail/process/temporary_folder.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

class child_process {
 public:
  /// The command is never given to a shell. It gets its own process group, so Ctrl-C cannot pass for a compile error.
  /// Each of `environment` is "NAME=VALUE" to set a variable, or "NAME" to remove it.
  child_process(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                const fs::path& directory, const temporary_folder& folder) {
    const fs::path log = folder / "log";
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& each : command) arguments.push_back(const_cast<char*>(each.c_str()));
    arguments.push_back(nullptr);
    const descriptor output(::open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!output) refuse_file("write", log);
    keep_children_waitable();
    id_ = ::fork();
    if (id_ < 0) refuse_file("start", command.front());
    ::setpgid(id_, 0);
    if (id_ != 0) {
      folder.sweep_group(id_);
      return;
    }
    std::signal(SIGPIPE, SIG_DFL);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);
    for (const std::string& each : environment) ::putenv(const_cast<char*>(each.c_str()));
    ::setenv("LC_ALL", "C", 1);
    ::setenv("TMPDIR", folder.path().c_str(), 1);  // what a killed compiler leaves goes with the folder
    if (::chdir(directory.c_str()) == 0) ::execvp(arguments[0], arguments.data());
    std::perror(arguments[0]);
    ::_exit(127);
  }
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process() {
    if (ending_) return;
    kill();
    ::waitpid(id_, nullptr, 0);
  }

  void kill(int signal = SIGKILL) const {
    if (!ending_) ::kill(-id_, signal);
  }
  double seconds() const { return watch_.seconds(); }

  /// The wait status, once it has ended.
  std::optional<int> ending() {
    int status = 0;
    if (!ending_ && ::waitpid(id_, &status, WNOHANG) == id_) ending_ = status;
    return ending_;
  }

 private:
  pid_t id_ = 0;
  stopwatch watch_;
  std::optional<int> ending_;
};

}  // namespace warptune::detail
