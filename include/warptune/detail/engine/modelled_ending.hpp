// What a live run does beside its search, on a modelled clock: finding the device, confirming and validating.
#pragma once

#include <warptune/detail/engine/modelled_machine.hpp>
#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/validation/validation_time.hpp>

namespace warptune::detail {

struct modelled_ending {
  std::optional<row> winner;  // nothing if the default config stays
  double seconds = 0;         // of the whole run
};

/// A config takes one worker to find its bounds, and another to be validated. At the tuned size the default config
/// gives the answers for two sets of data, and the config is launched four times. The rest takes all the time that it
/// may.
inline double modelled_validation_seconds(double config_ms, double default_ms, double size_seconds) {
  const double fixed_ms = 2 * worker_costs::start_ms + 2 * default_ms + 4 * config_ms;
  return 1e-3 * fixed_ms + size_seconds + repeat_seconds(size_seconds);
}

/// `known` holds the results of the first problem, whose search has taken `search_seconds`.
inline modelled_ending end_modelled_run(const machine_model& model, const std::map<row, outcome>& known,
                                        double search_seconds, std::uint64_t seed) {
  const std::vector<row> finalists = finalists_of(known);
  std::vector<launch_times> launches;
  launches.reserve(finalists.size());
  for (const row& each : finalists) launches.push_back(model.launches(0, each));
  modelled_worker confirmer(model.default_launches(0));
  const round_times times = confirmer.confirm(launches, seed);
  const std::size_t winner = pick_winner(times, times.size(), 0, confirmation_rules::usual_least_gain);

  const double finding_seconds = search_seconds + confirmer.seconds();
  const double size_seconds = validation_seconds(finding_seconds, winner == 0 ? 1 : 2);
  const double default_ms = median(times[0]);
  const double identifying_seconds = 1e-3 * worker_costs::start_ms;
  modelled_ending ending;
  ending.seconds =
      identifying_seconds + finding_seconds + modelled_validation_seconds(default_ms, default_ms, size_seconds);
  if (winner == 0) return ending;
  ending.winner = finalists[winner - 1];
  // It is compiled once more, from the tuner's whole source.
  ending.seconds += model.compile_seconds({finalists[winner - 1]});
  ending.seconds += modelled_validation_seconds(median(times[winner]), default_ms, size_seconds);
  return ending;
}

}  // namespace warptune::detail
