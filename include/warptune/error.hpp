// The exception that warptune throws, and the exit status that it becomes on the command line.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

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

  /// For a call of the operating system that has failed with `cause`.
  error(const std::string& message, std::error_code cause) : std::runtime_error(message), cause_(cause) {}

  exit_status status() const { return status_; }

  /// The operating system's error, such as `std::errc::no_space_on_device`. It is empty if there was none.
  std::error_code cause() const { return cause_; }

 private:
  exit_status status_ = exit_status::bad_input;
  std::error_code cause_;
};

}  // namespace warptune
