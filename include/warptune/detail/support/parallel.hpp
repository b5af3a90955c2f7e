// Shares independent pieces of work among the processor's cores.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <concepts>
#include <exception>
#include <functional>
#include <system_error>
#include <thread>
#include <vector>

namespace warptune::detail {

inline std::size_t usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : 1;
}

/// Calls `work` for each number below `count`. If some throw, it throws what the lowest one did.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto take_pieces = [&] {
    for (std::size_t piece = next++; piece < count; piece = next++) {
      try {
        work(piece);
      } catch (...) {
        failures[piece] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min(count, usable_cores())) helpers.emplace_back(take_pieces);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that there are do it all
  }
  take_pieces();
  helpers.clear();
  for (const std::exception_ptr& each : failures) {
    if (each) std::rethrow_exception(each);
  }
}

/// The same for work so small that a thread takes many numbers at a time.
template <std::invocable<std::size_t> Work>
void in_parallel_batches(std::size_t count, const Work& work) {
  constexpr std::size_t batch = 1024;
  in_parallel((count + batch - 1) / batch, [&](std::size_t piece) {
    for (std::size_t i = piece * batch; i < std::min(count, (piece + 1) * batch); ++i) work(i);
  });
}

}  // namespace warptune::detail
