// What measures configs for a tuning run: this process itself, or agents on its behalf.
#pragma once

#include <set>

#include <warptune/detail/bounds/bounds_search.hpp>
#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/measure/trial.hpp>
#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/tuning/problem_report.hpp>
#include <warptune/detail/validation/config_validation.hpp>

namespace warptune::detail {

class evaluator : public device_queue {
 public:
  /// Null if configs need no compiler, or a driver builds them.
  virtual compiler_pool* compilers() = 0;

  /// Starts the search of these problems, which lasts until `stop`. Compiles outlast it.
  virtual void begin(const std::set<std::size_t>& problems) = 0;

  /// Frees the devices and the cores, once all problems are searched.
  virtual void end_search() = 0;

  /// Times the entrants in turns, all on one device. The first is the default config.
  virtual trial run_trial(std::size_t problem, const std::vector<row>& entrants) = 0;

  /// Starts to compile configs that are about to be validated, side by side.
  virtual void prepare_validation(const std::vector<row>& configs) = 0;

  /// On the device of the trials. Throws `default_failure`.
  virtual validation run_validation(const validation_order& order) = 0;

  /// On that device too.
  virtual launch_bounds find_bounds(const bounds_order& order) = 0;

  virtual work_account account() const = 0;
};

}  // namespace warptune::detail
