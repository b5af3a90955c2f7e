// A kernel's compilers as the pipeline sees them. They are real in a tuner, and modelled in a replay.
#pragma once

#include <warptune/detail/compile/costs.hpp>

namespace warptune::detail {

enum class code_state : std::uint8_t { absent, compiling, ready, failed };

struct code_change {
  row variant;
  code_state state;
};

class compiler_pool {
 public:
  compiler_pool() = default;
  compiler_pool(const compiler_pool&) = delete;
  compiler_pool& operator=(const compiler_pool&) = delete;
  virtual ~compiler_pool() = default;

  virtual std::size_t jobs() const = 0;
  virtual std::size_t idle_jobs() const = 0;
  virtual std::size_t largest_batch() const = 0;
  virtual const compile_costs& costs() const = 0;

  /// How many variants have started and not ended.
  virtual std::size_t compiling() const = 0;

  /// Configs that differ only in other parameters than these have one variant.
  virtual bool shapes_code(std::size_t parameter) const = 0;
  virtual code_state state_of(const row& config) = 0;

  /// Every variant that is not absent.
  virtual std::vector<code_change> variants() = 0;

  /// Gives the variants of these configs to one run of the compiler.
  virtual void start(const std::vector<row>& configs) = 0;

  /// The variants that have ended since the last call.
  virtual std::vector<code_change> poll() = 0;
};

}  // namespace warptune::detail
