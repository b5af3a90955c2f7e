// The failure of a kernel's default config at a declared size. It ends the kernel's tuning, and is recorded.
#pragma once

#include <warptune/detail/measure/buffer_values.hpp>
#include <warptune/detail/measure/problem_sizes.hpp>

namespace warptune::detail {

class default_failure : public error {
 public:
  default_failure(const std::string& message, size_row sizes, outcome result)
      : error(message, exit_status::check_failed), sizes_(std::move(sizes)), result_(std::move(result)) {}

  const size_row& sizes() const { return sizes_; }
  const outcome& result() const { return result_; }

 private:
  size_row sizes_;
  outcome result_;
};

/// Names a buffer whose count is what a product of sizes leaves in 32 bits, or nothing.
inline std::string overflowed_buffer(const description& problem) {
  for (unsigned factors = 1; factors < 1U << problem.sizes.size(); ++factors) {
    double exact = 1;
    std::uint32_t wrapped = 1;
    for (std::size_t i = 0; i < problem.sizes.size(); ++i) {
      if ((factors >> i & 1U) == 0) continue;
      exact *= static_cast<double>(problem.sizes[i].value);
      wrapped *= static_cast<std::uint32_t>(problem.sizes[i].value);
    }
    for (std::size_t i = 0; exact >= 0x1p32 && i < problem.buffers.size(); ++i) {
      const buffer_spec& each = problem.buffers[i];
      if (each.count_for || each.count != wrapped) continue;
      return fmt::format("{} has {}{}, so its count may have overflowed; multiply the sizes as 64-bit integers",
                         buffer_name(each, i), counted(each.count, "item"),
                         wrapped == 0 ? " although no size is 0" : "");
    }
  }
  return "";
}

/// Throws for a failure in the set-up of `problem`. One that the body has caused is not held against the config.
[[noreturn]] inline void fail_set_up(const std::string& message, const description& problem, const outcome& result,
                                     bool by_default_config) {
  const std::string overflow = overflowed_buffer(problem);
  if (!overflow.empty()) throw error(message + ". " + overflow, exit_status::check_failed);
  if (by_default_config) throw default_failure(message, size_values(problem), result);
  throw error(message, exit_status::check_failed);
}

}  // namespace warptune::detail
