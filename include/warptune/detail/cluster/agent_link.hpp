// The coordinator's connection to one agent, and what it knows of that agent's work.
#pragma once

#include <warptune/detail/cluster/machine.hpp>
#include <warptune/detail/process/line_channel.hpp>
#include <warptune/detail/tuning/evaluator.hpp>

namespace warptune::detail {

inline json to_wire(const work_account& work) {
  return {work.compiled, work.compiling, work.compile_seconds, work.measuring_seconds, work.set_up_seconds, work.jobs};
}
inline work_account account_from_wire(const json& list) {
  return {list.at(0), list.at(1), list.at(2), list.at(3), list.at(4), list.at(5)};
}

/// An agent's part in one run of the pipeline.
struct agent_search {
  std::vector<measured_config> held = {};  // with no results yet
  std::size_t unsent = 0;                  // the last of those held
  std::set<std::size_t> problems = {};     // that it has had a config of, or was told to set up
  bool announced = false;                  // it knows which problems are searched
  bool setting_up = false;
  bool stopping = false;
};

/// An agent's part in its machine's pool of compilers.
struct agent_compiles {
  std::size_t jobs = 0;
  std::set<row> variants = {};  // that it has yet to report
  std::size_t batches_sent = 0;
  std::size_t batches_started = 0;  // by its latest report
  std::size_t jobs_running = 0;     // by that report
  bool listing = false;             // it owes the list of what its cache holds

  std::size_t busy_jobs() const { return jobs_running + batches_sent - batches_started; }
  std::size_t idle_jobs() const { return jobs - std::min(jobs, busy_jobs()); }
};

struct agent_link {
  std::string name;  // such as "rank 3"
  line_channel channel;
  machine_info machine = {};
  work_account account = {};
  agent_search search = {};
  agent_compiles compiles = {};
  double silent_seconds = 0;  // while it owes an answer

  bool owes_measurements() const { return !search.held.empty() || search.stopping; }
  bool owes_anything() const { return owes_measurements() || compiles.listing || compiles.busy_jobs() > 0; }

  void set_jobs(std::size_t jobs) {
    compiles.jobs = jobs;
    channel.send({{"jobs", jobs}});
  }
};

}  // namespace warptune::detail
