// What a process has to do before it forks a child that it will wait for.
#pragma once

#include <csignal>

namespace warptune::detail {

/// A program may inherit an ignored SIGCHLD, under which its children leave no status.
inline void keep_children_waitable() {
  struct sigaction current{};
  if (::sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace warptune::detail
