// The circumstances that every record but a schema states.
#pragma once

#include <warptune/detail/records/device.hpp>
#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/records/method.hpp>
#include <warptune/detail/records/problem_key.hpp>

namespace warptune::detail {

enum class origin : std::uint8_t { measured, imported, simulated, estimated };

inline constexpr std::array<std::string_view, 4> origin_names = {"measured", "imported", "simulated", "estimated"};

inline std::string_view name_of(origin value) { return origin_names[static_cast<std::size_t>(value)]; }

/// Where and when a time was taken.
struct context {
  kernel_id kernel;
  device_info device;
  fields problem;
  method how;
  std::string code_hash;  // of the sources, flags, compiler and libraries
  std::string toolchain;
  origin source = origin::measured;
  std::string at;
  std::string inputs = {};  // as in `schema_problem`

  problem_key key_of_problem() const { return {kernel.keys(), problem}; }

  /// Equal for times that may be compared with each other.
  std::string key() const {
    return fmt::format("{}\n{}\n{}\n{}\n{} {}\n{}\n{}", kernel.identity(), device.name, device.arch, how.mode(),
                       code_hash, inputs, name_of(source), fields_key(problem));
  }

  /// A quick test for equal keys. It misses only those whose sizes are in another order.
  bool repeats(const context& other) const {
    return problem == other.problem && source == other.source && device.arch == other.device.arch &&
           how.has_mode_of(other.how) &&
           std::tie(kernel, device.name, code_hash, inputs) ==
               std::tie(other.kernel, other.device.name, other.code_hash, other.inputs);
  }
};

/// A generation is all of a kernel's results on one device with one version of the code. This is equal for those.
inline std::string generation_of(const context& where) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", where.kernel.identity(), where.device.name, where.device.arch,
                     name_of(where.source), where.code_hash);
}

}  // namespace warptune::detail
