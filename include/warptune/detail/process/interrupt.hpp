// Makes Ctrl-C end the search and keep its best so far. A second Ctrl-C ends the program.
#pragma once

#include <atomic>
#include <csignal>

#include <warptune/detail/process/temporary_folder.hpp>

namespace warptune::detail {

class interrupt_watch {
 public:
  interrupt_watch() {
    seen() = 0;
    struct sigaction action{};
    action.sa_handler = [](int signal) {
      if (seen() != 0 || impatient()) return sweep_and_end(signal);
      seen() = 1;
      const int code = errno;
      write_all(STDERR_FILENO, "\nfinishing; press Ctrl-C again to end at once\n");
      errno = code;
    };
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGINT, &action, &before_);
  }
  interrupt_watch(const interrupt_watch&) = delete;
  interrupt_watch& operator=(const interrupt_watch&) = delete;
  ~interrupt_watch() { ::sigaction(SIGINT, &before_, nullptr); }

  /// Has searches end as if they were interrupted, until it is called with false.
  static void halt(bool now) { halted() = now; }
  static bool interrupted() { return seen() != 0 || halted(); }

  /// Runs a wait of unknown length, during which the first Ctrl-C ends the program.
  template <class Wait>
  static void during(Wait wait) {
    impatient() = true;
    wait();
    impatient() = false;
  }

 private:
  static std::atomic<bool>& impatient() {
    static std::atomic<bool> flag = false;
    return flag;
  }
  static std::atomic<bool>& halted() {
    static std::atomic<bool> flag = false;
    return flag;
  }

  static volatile std::sig_atomic_t& seen() {
    static volatile std::sig_atomic_t flag = 0;
    return flag;
  }

  struct sigaction before_{};
};

}  // namespace warptune::detail
