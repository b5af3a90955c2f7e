// The tuner as a library, for a program with its own main.
#pragma once

#include <warptune/warptune.hpp>

#if __cplusplus >= 202002L  // else that file has said so
#include <cstdint>
#include <string>
#include <vector>

#include <warptune/error.hpp>
#include <warptune/search/strategy.hpp>

namespace warptune {

/// Each member is the option of `tune` that has the same name.
struct tune_options {
  std::string records = {};  ///< empty keeps no records
  std::string header = {};   ///< empty writes no header
  std::string strategy = "auto";
  std::uint64_t budget = 0;  ///< candidates for each problem; 0 leaves it to the strategy
  double time_seconds = 0;   ///< for the whole search; 0 is no limit
  std::uint64_t seed = 1;
  int device = 0;
  std::vector<std::string> kernels = {};  ///< empty tunes all
  bool quiet = false;
  std::vector<std::string> priors = {};         ///< files of results from elsewhere
  std::vector<named_strategy> strategies = {};  ///< your own, which `strategy` may name
  std::uint64_t measurements = 0;               ///< for all sizes of a table; 0 takes the usual number
  std::vector<std::string> keys = {};           ///< such as "head=64,128"; empty tunes all members of a family
};

/// The winner of one problem. Where many sizes are searched as one table, it is one of the table's configs at a size
/// that is typical of it.
struct tune_result {
  std::string kernel;
  std::string problem;     ///< such as "n=4096"
  std::string config;      ///< such as "block=256 items=4"
  double baseline_ms = 0;  ///< of the first baseline, or of the default config if there is none
  double best_ms = 0;
  double speedup = 1;
  std::string keys = {};  ///< of a family's member, such as "type=float head=64"
};

/// Tunes the kernels that this program declares. Throws `error`.
/// Workers are forked, so call it before the program starts threads or uses CUDA.
std::vector<tune_result> tune(const tune_options& options = {});

/// Runs a tuner's whole command line, and gives its exit status. `warptune::main` does only this.
int run(int argc, const char* const* argv, const std::vector<named_strategy>& strategies = {});

}  // namespace warptune
#endif
