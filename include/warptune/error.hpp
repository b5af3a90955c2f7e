// The exception that warptune throws, and the exit status that it becomes on the command line.
#pragma once

#include <stdexcept>
#include <string>

namespace warptune {

enum class exit_status {
  done = 0,
  check_failed = 1,  ///< no valid candidate, stale records under --strict, a missed target
  bad_input = 2,     ///< bad usage, or a file that cannot be read or written
  no_device = 3,
};

class error : public std::runtime_error {
 public:
  explicit error(const std::string& message, exit_status status = exit_status::bad_input)
      : std::runtime_error(message), status_(status) {}

  exit_status status() const { return status_; }

 private:
  exit_status status_;
};

}  // namespace warptune
