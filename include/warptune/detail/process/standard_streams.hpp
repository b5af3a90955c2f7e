// Makes standard streams that are closed or broken harmless.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace warptune::detail {

/// A closed stream's number would go to the next file that is opened, and warnings would then be written into that.
/// What takes its place here cannot be written either.
inline void guard_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

/// A limit on file size, or a pipe that nobody reads, is then an error of the write and ends nothing.
inline void survive_failed_writes() {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace warptune::detail
