// The evaluator of a coordinator, whose agents compile and measure on one kind of device.
#pragma once

#include <warptune/detail/cluster/config_dispatcher.hpp>
#include <warptune/detail/measure/wire.hpp>

namespace warptune::detail {

/// What a lost agent held goes to the others.
class remote_evaluator : public evaluator {
 public:
  /// `running` is the `agent_team`'s.
  remote_evaluator(device_context& on, agent_list agents, std::mutex& running)
      : team_(std::move(agents), running, on.options.worker_timeout_seconds,
              {.hear = [this](agent_link& from, const json& answer) { hear(from, answer); },
               .replace = [this](agent_link& lost) { replace(lost); }}),
        compilers_(on.variants.compiler() != nullptr ? std::make_unique<remote_compilers>(team_, on.variants)
                                                     : nullptr),
        dispatcher_(team_, compilers_.get(), on.entry, on.options.search) {}

  compiler_pool* compilers() override { return compilers_.get(); }
  std::size_t devices() const override { return team_.serving().size(); }

  work_account account() const override {
    work_account total = team_.account();
    total.jobs = compilers_ ? compilers_->jobs() : 0;
    return total;
  }

  void begin(const std::set<std::size_t>& problems) override { dispatcher_.begin(problems); }
  std::size_t room(bool sweeping, std::uint64_t left) override { return dispatcher_.room(sweeping, left); }
  std::size_t pending() const override { return dispatcher_.pending(); }

  void add(std::size_t problem, const row& config) override {
    dispatcher_.add(problem, config);
    has_new_configs_ = true;
  }

  /// If no new config suits an idle agent, the next one may. So it waits only once there are no more.
  std::vector<measured_config> step(const times_to_beat& best) override {
    dispatcher_.send(best);
    if (has_new_configs_ && !std::ranges::all_of(team_.serving(), &agent_link::owes_measurements)) {
      team_.listen(0);
    } else {
      team_.listen();
    }
    has_new_configs_ = false;
    return std::exchange(results_, {});
  }

  std::vector<measured_config> stop() override {
    for (agent_link* each : team_.serving()) {
      each->search.stopping = each->search.announced;
      if (each->search.announced) each->channel.send({{"stop", true}});
    }
    while (std::ranges::any_of(team_.serving(), [](const agent_link* each) { return each->search.stopping; }))
      team_.listen();
    for (agent_link* each : team_.serving()) each->search = {};
    dispatcher_.drop_waiting();
    return std::exchange(results_, {});
  }

  /// The first agent of each machine gets all its jobs, since only one agent confirms and validates.
  void end_search() override {
    if (std::exchange(search_ended_, true)) return;
    for (const agent_list& pool : group_by_cache(team_.serving())) {
      std::size_t jobs = 0;
      for (agent_link* each : pool) {
        jobs += std::exchange(each->compiles.jobs, 0);
        each->channel.send({{"rest", true}});
      }
      pool.front()->set_jobs(jobs);
    }
    if (compilers_) compilers_->forget_unfinished();
  }

  trial run_trial(std::size_t problem, const std::vector<row>& entrants) override {
    return trial_from_wire(ask_first({{"confirm", entrants}, {"problem", problem}}).at("trial"));
  }

  void prepare_validation(const std::vector<row>& configs) override {
    end_search();
    team_.serving().front()->channel.send({{"prepare", configs}});
  }

  validation run_validation(const validation_order& order) override {
    const json answer = ask_first({{"validate", to_wire(order)}});
    validation made = decode_validation(answer.at("validation"));
    made.result.lasting = answer.at("lasting");
    return made;
  }

  launch_bounds find_bounds(const bounds_order& order) override {
    return decode_bounds(ask_first({{"bound", order.config}, {"launched", order.launched}}).at("bounds"));
  }

 private:
  /// All of a trial or a validation runs on the first agent's device, or anew on the next one's if that is lost.
  json ask_first(const json& order) {
    end_search();
    for (const agent_link* asked = nullptr; !awaited_; team_.listen()) {
      if (asked == team_.serving().front()) continue;
      asked = team_.serving().front();
      asked->channel.send(order);
    }
    return *std::exchange(awaited_, std::nullopt);
  }

  void hear(agent_link& from, const json& answer) {
    if (answer.contains("trial") || answer.contains("validation") || answer.contains("bounds")) awaited_ = answer;
    if (answer.contains("variants") && !search_ended_) compilers_->hear(from, answer);
    if (answer.contains("set_up")) from.search.setting_up = false;
    if (answer.contains("stopped")) from.search = {};
    if (!answer.contains("measured")) return;
    results_.push_back({.problem = answer["problem"],
                        .values = answer["measured"],
                        .result = outcome_from_wire(answer["outcome"]),
                        .seconds = answer["seconds"]});
    dispatcher_.note_result(from, results_.back());
  }

  void replace(agent_link& lost) {
    dispatcher_.take_back(lost);
    if (compilers_) compilers_->replace(lost);
  }

  agent_team team_;
  std::unique_ptr<remote_compilers> compilers_;
  config_dispatcher dispatcher_;
  std::vector<measured_config> results_;
  std::optional<json> awaited_;
  bool has_new_configs_ = false;
  bool search_ended_ = false;
};

}  // namespace warptune::detail
