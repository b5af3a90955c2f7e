// The compilers of a team's agents, as one pool. It knows which machine has which variant.
//
// One agent runs each batch. The others on its machine find the variants in the compile cache.
#pragma once

#include <warptune/detail/cluster/agent_team.hpp>
#include <warptune/detail/kernels/variant_source.hpp>

namespace warptune::detail {

class remote_compilers : public compiler_pool {
 public:
  /// `source` only says which variant a config has. It compiles nothing.
  remote_compilers(agent_team& team, const variant_source& source) : team_(&team), source_(&source) {}

  std::size_t jobs() const override { return sum(&agent_compiles::jobs); }
  std::size_t idle_jobs() const override { return sum(&agent_compiles::idle_jobs); }
  std::size_t largest_batch() const override { return largest_batch_; }
  const compile_costs& costs() const override { return costs_; }
  bool shapes_code(std::size_t parameter) const override { return source_->shapes_code(parameter); }

  /// A job may also be busy with a variant that its agent compiles once more.
  std::size_t compiling() const override { return std::max(compiling_.size(), sum(&agent_compiles::busy_jobs)); }

  code_state state_of(const row& config) override {
    if (!source_->needs_compiling(config)) return code_state::ready;
    const row variant = source_->variant_of(config);
    if (const auto found = copies_.find(variant); found != copies_.end()) return found->second.front().state;
    return compiling_.contains(variant) ? code_state::compiling : code_state::absent;
  }

  /// The first call waits to hear what each machine's cache holds.
  std::vector<code_change> variants() override {
    if (!listed_) list_caches();
    std::vector<code_change> all;
    for (const row& each : source_->built_in_variants()) all.push_back({each, code_state::ready});
    for (const auto& [variant, copies] : copies_) all.push_back({variant, copies.front().state});
    for (const row& each : compiling_) all.push_back({each, code_state::compiling});
    return all;
  }

  void start(const std::vector<row>& configs) override {
    send(idlest(team_->serving()), source_->variants_of(configs));
  }

  std::vector<code_change> poll() override { return std::exchange(changes_, {}); }

  /// Whether the agent can give the config's outcome with no compile. A failure may be in no cache, so only the agent
  /// that had it knows of it.
  bool is_known_to(const agent_link& agent, const row& config) const {
    return has_copy(config, [&](const copy& each) {
      return each.state == code_state::ready ? each.maker->machine.shares_cache_with(agent.machine)
                                             : each.maker == &agent;
    });
  }

  /// Whether the config's variant has compiled or failed on the agent's machine.
  bool has_ended_near(const agent_link& agent, const row& config) const {
    return has_copy(config, [&](const copy& each) { return each.maker->machine.shares_cache_with(agent.machine); });
  }

  bool is_compiling_near(const agent_link& agent, const row& config) const {
    const row variant = source_->variant_of(config);
    return std::ranges::any_of(neighbours_of(agent),
                               [&](const agent_link* each) { return each->compiles.variants.contains(variant); });
  }

  bool has_idle_job_near(const agent_link& agent) const {
    return idlest(neighbours_of(agent)).compiles.idle_jobs() > 0;
  }

  /// Has the agent's machine compile the variants, though another machine may have them.
  void start_near(const agent_link& agent, const std::vector<row>& configs) {
    send(idlest(neighbours_of(agent)), source_->variants_of(configs));
  }

  /// Takes in a report of a `compile_service`.
  void hear(agent_link& from, const json& report) {
    from.compiles.batches_started = report["batches_started"];
    from.compiles.jobs_running = report["jobs_running"];
    largest_batch_ = report["largest_batch"];
    if (report.contains("earlier_batches")) {
      from.compiles.listing = false;
      if (!costs_.known()) costs_ = compile_costs(samples_in(report["earlier_batches"]));
    }
    for (compile_sample& each : samples_in(report["timed_batches"])) {
      team_->note_answer_time(each.seconds);  // a config may have to wait for another such compile
      costs_.learn(std::move(each));
    }
    for (const json& each : report["variants"])
      note_end(from, each["values"], each["failed"].get<bool>() ? code_state::failed : code_state::ready);
  }

  /// Starts again what the pipeline still expects of a lost agent.
  void replace(const agent_link& lost) {
    std::vector<row> unfinished;
    for (const row& each : lost.compiles.variants) {
      if (compiling_.contains(each)) unfinished.push_back(each);
    }
    if (!unfinished.empty()) send(idlest(team_->serving()), unfinished);
  }

  /// After the agents were told to cancel their batches.
  void forget_unfinished() {
    compiling_.clear();
    for (agent_link* each : team_->serving()) each->compiles = {.jobs = each->compiles.jobs};
  }

 private:
  struct copy {
    const agent_link* maker;
    code_state state;
  };

  static std::deque<compile_sample> samples_in(const json& list) {
    std::deque<compile_sample> all;
    for (const json& each : list) all.push_back({.variants = each["variants"], .seconds = each["seconds"]});
    return all;
  }

  /// Equal agents take turns, which spreads the variants over the machines.
  static agent_link& idlest(const agent_list& agents) {
    return **std::ranges::min_element(agents, {}, [](const agent_link* each) {
      const agent_compiles& own = each->compiles;
      const double load =
          own.jobs > 0 ? static_cast<double>(own.busy_jobs()) / static_cast<double>(own.jobs) : HUGE_VAL;
      return std::pair(load, own.batches_sent);
    });
  }

  template <class Count>
  std::size_t sum(Count count) const {
    std::size_t total = 0;
    for (const agent_link* each : team_->serving()) total += std::invoke(count, each->compiles);
    return total;
  }

  template <class Test>
  bool has_copy(const row& config, const Test& test) const {
    if (!source_->needs_compiling(config)) return true;
    const auto found = copies_.find(source_->variant_of(config));
    return found != copies_.end() && std::ranges::any_of(found->second, test);
  }

  /// With the agent itself.
  agent_list neighbours_of(const agent_link& agent) const {
    agent_list near = team_->serving();
    std::erase_if(near, [&](const agent_link* each) { return !each->machine.shares_cache_with(agent.machine); });
    return near;
  }

  void list_caches() {
    listed_ = true;
    for (const agent_list& pool : group_by_cache(team_->serving())) {
      pool.front()->compiles.listing = true;
      pool.front()->channel.send({{"list", true}});
    }
    while (std::ranges::any_of(team_->serving(), [](const agent_link* each) { return each->compiles.listing; }))
      team_->listen();
    changes_.clear();
  }

  void send(agent_link& agent, const std::vector<row>& variants) {
    for (const row& each : variants) {
      agent.compiles.variants.insert(each);
      if (!copies_.contains(each)) compiling_.insert(each);
    }
    ++agent.compiles.batches_sent;
    agent.channel.send({{"compile", variants}});
  }

  void note_end(agent_link& from, const row& variant, code_state state) {
    from.compiles.variants.erase(variant);
    compiling_.erase(variant);
    std::vector<copy>& copies = copies_[variant];
    if (copies.empty()) changes_.push_back({variant, state});
    copies.push_back({.maker = &from, .state = state});
  }

  agent_team* team_;
  const variant_source* source_;
  std::map<row, std::vector<copy>> copies_;  // of each variant that has ended somewhere
  std::set<row> compiling_;                  // and ended nowhere
  std::vector<code_change> changes_;
  compile_costs costs_;
  std::size_t largest_batch_ = 1;
  bool listed_ = false;
};

}  // namespace warptune::detail
