// All that the user can ask of a tuning run.
#pragma once

#include <warptune/detail/kernels/selection.hpp>
#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/schedule/table_search.hpp>
#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/tuning/shard.hpp>
#include <warptune/search/strategy.hpp>

namespace warptune::detail {

struct device_choice {
  std::vector<int> listed;
  bool all = false;

  bool several() const { return all || listed.size() > 1; }
  int first() const { return listed.empty() ? 0 : listed.front(); }
};

struct search_options {
  std::string strategy = "auto";
  std::uint64_t budget = 0;  // candidates for each problem; 0 leaves it to the strategy
  double time_seconds = 0;   // for the whole search; 0 is no limit
  std::uint64_t seed = 1;
  std::vector<std::string> priors = {};
  std::vector<named_strategy> own_strategies = {};
  std::size_t batch = 0;  // 0 leaves it to the strategy
  bool transfer = true;
  bool repeatable = false;
  std::uint64_t measurements = 0;  // for all sizes of a table; 0 leaves it to `budget`, the time or the usual number
  std::uint64_t variants = 0;

  /// For a table or all the `members` of a family. Against the clock alone, there is no end to the measurements.
  table_budget for_table(std::size_t sizes, std::size_t members) const {
    const std::uint64_t by_size = budget * std::min(sizes, table_budget{}.sizes()) * members;
    table_budget made{.measurements = table_budget::usual_for(members), .variants = variants};
    if (measurements > 0) {
      made.measurements = measurements;
    } else if (by_size > 0) {
      made.measurements = by_size;
    } else if (time_seconds > 0) {
      made.measurements = table_budget::unlimited * members;
    }
    return made;
  }
};

struct run_options {
  std::string records;
  std::string input_list;  // where to list the files that the header was made from
  kernel_selection selection;
  device_choice devices;
  search_options search;
  shard_spec shard;
  emit_options header;
  double timeout_seconds = 0;
  double compile_timeout_seconds = 0;  // 0 follows the usual time of a compile
  double worker_timeout_seconds = 120;
  double validation_seconds = 0;  // for each config; 0 follows the time of the search
  double least_gain = confirmation_rules::usual_least_gain;
  double least_occupancy = 0;
  std::size_t jobs = 0;  // 0 takes every core
  bool quiet = false;
  bool retry = false;
  bool remeasure = false;
  bool confirm_only = false;
  bool validate_only = false;
  bool allow_no_device = false;
  backend_opener backend;  // replaces the kernels' own, for tests of the engine

  /// The selection, with as many of a table's sizes as the search can afford.
  kernel_selection tuned_selection() const {
    kernel_selection made = selection;
    made.as_table = search.measurements > 0;
    made.most_sampled = [wanted = search](std::size_t members) {
      return wanted.for_table(SIZE_MAX, members).of_member(0, members).sizes();
    };
    return made;
  }
};

}  // namespace warptune::detail
