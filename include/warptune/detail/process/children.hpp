// Starts and ends child processes.
#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

/// A program may inherit an ignored SIGCHLD, under which its children leave no status.
inline void keep_children_waitable() {
  struct sigaction current{};
  if (::sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

/// Like `fork`, for a child that never outlives its parent.
inline pid_t fork_bound_child() {
  const pid_t parent = ::getpid();
  std::fflush(nullptr);
  keep_children_waitable();
  const pid_t child = ::fork();
  if (child < 0) refuse_file("start", "a worker process");
  if (child == 0 && (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent)) ::_exit(0);
  return child;
}

/// Gives a child some time to end by itself. Returns its wait status.
inline int wait_or_kill(pid_t child, int seconds = 2) {
  int ending = 0;
  for (int waited_ms = 0; waited_ms < 1000 * seconds; ++waited_ms, ::usleep(1000)) {
    if (::waitpid(child, &ending, WNOHANG) != 0) return ending;
  }
  ::kill(child, SIGKILL);
  while (::waitpid(child, &ending, 0) < 0 && errno == EINTR) {
  }
  return ending;
}

}  // namespace warptune::detail
