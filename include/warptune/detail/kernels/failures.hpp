// Keeps one kernel's failed check from stopping the others.
#pragma once

#include <functional>

#include <warptune/detail/records/kernel_id.hpp>

namespace warptune::detail {

struct kernel_failure {
  kernel_id kernel;
  std::string reason;  // it starts with the kernel's name
};

/// Runs `work`, and adds a check that fails in it to `failures`. Any other error is for the whole command. Both
/// get the kernel's name, which a worker does not know.
inline void isolate_failure(const kernel_id& id, std::vector<kernel_failure>& failures,
                            const std::function<void()>& work) {
  const std::string kernel = id.text();
  try {
    work();
  } catch (const error& failure) {
    if (failure.status() == exit_status::no_device) throw;
    const std::string reason =
        (std::string_view(failure.what()).starts_with(kernel) ? "" : kernel + ": ") + failure.what();
    if (failure.status() != exit_status::check_failed) throw error(reason, failure.status());
    failures.push_back({id, reason});
  }
}

inline void throw_failures(const std::vector<kernel_failure>& failures) {
  std::string text;
  for (const kernel_failure& each : failures) text += (text.empty() ? "" : "\n") + each.reason;
  if (!failures.empty()) throw error(text, exit_status::check_failed);
}

}  // namespace warptune::detail
