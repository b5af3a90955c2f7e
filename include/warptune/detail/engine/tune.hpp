// Tunes kernels, from their registration to their header.
#pragma once

#include <warptune/detail/cluster/agent_link.hpp>
#include <warptune/detail/kernels/failures.hpp>
#include <warptune/detail/registration/registry.hpp>
#include <warptune/detail/tuning/problem_report.hpp>
#include <warptune/detail/tuning/run_options.hpp>

namespace warptune::detail {

struct run_report {
  search_counts counts;
  work_account work;
  double job_seconds = 0;  // that the compilers' jobs had while kernels that need them were searched
  double search_seconds = 0;
  double choosing_seconds = 0;
  double confirming_seconds = 0;
  double validating_seconds = 0;
  double run_seconds = 0;
  std::vector<problem_report> problems;
  std::vector<learned_table> tables;
  std::vector<validation> validations;
  std::vector<kernel_failure> failures;
  std::optional<emit_summary> header;
};

/// With `ranks`, those measure, and this process needs no device. A kernel that fails a check is in the report's
/// `failures`, unless no other has a result. Then it is thrown.
run_report run_tuning(const std::vector<registered_kernel>& registered, const run_options& options,
                      std::vector<agent_link> ranks = {});

}  // namespace warptune::detail
