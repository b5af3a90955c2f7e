// The coordinator's side of the agents that have one kind of device: it hands out work as they come free.
#pragma once

#include <deque>
#include <mutex>

#include <warptune/detail/cluster/agent_link.hpp>
#include <warptune/detail/measure/wire.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/tuning/evaluator.hpp>

namespace warptune::detail {

/// What a lost agent held goes to the others. Each kind of device has a thread, and `running` is held by the one that
/// is not waiting here, so the rest of the engine needs no locks.
class remote_evaluator : public evaluator {
 public:
  /// `patience_seconds` is the least silence for which an agent can count as stuck.
  remote_evaluator(std::vector<agent_link*> agents, std::mutex& running, double patience_seconds)
      : all_(agents), agents_(std::move(agents)), running_(&running), patience_seconds_(patience_seconds) {}

  work_account account() const override {
    work_account total;
    for (const agent_link* each : all_) total += each->account;
    return total;
  }

  compiler_pool* compilers() override { return nullptr; }
  std::size_t devices() const override { return agents_.size(); }

  /// Agents hear of the problems only when there is something to measure.
  void begin(const std::set<std::size_t>& problems) override { unannounced_ = problems; }

  std::size_t room(bool /*sweeping*/, std::uint64_t /*left*/) override {
    return depth * devices() - std::min(depth * devices(), pending());
  }

  void add(std::size_t problem, const row& config) override { waiting_.push_back({problem, config, {}}); }

  std::size_t pending() const override {
    std::size_t all = waiting_.size();
    for (const agent_link* each : agents_) all += each->held.size();
    return all;
  }

  std::vector<measured_config> step(const times_to_beat& times) override {
    if (unannounced_) tell_all({{"search", *std::exchange(unannounced_, std::nullopt)}});
    while (!waiting_.empty()) {
      agent_link& freest = **std::ranges::min_element(agents_, {}, [](agent_link* each) { return each->held.size(); });
      if (freest.held.size() >= depth) break;
      const measured_config& next = freest.held.emplace_back(std::move(waiting_.front()));
      waiting_.pop_front();
      const time_to_beat& best = times.at(next.problem);
      const json one = {{"config", next.values}, {"problem", next.problem}, {"best", {best.time_ms, best.anchor_ms}}};
      freest.channel.send({{"measure", json::array({one})}});
    }
    listen();
    return std::exchange(results_, {});
  }

  std::vector<measured_config> stop() override {
    waiting_.clear();
    if (unannounced_) return {};
    tell_all({{"stop", true}});
    for (stopping_.insert(agents_.begin(), agents_.end()); !stopping_.empty();) listen();
    waiting_.clear();
    return std::exchange(results_, {});
  }

  trial run_trial(std::size_t problem, const std::vector<row>& entrants) override {
    return trial_from_wire(ask_first({{"confirm", entrants}, {"problem", problem}}).at("trial"));
  }

  void prepare_validation(const std::vector<row>& configs) override {
    agents_.front()->channel.send({{"prepare", configs}});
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
  static constexpr std::size_t depth = 2;

  /// All of a trial or a validation runs on the first agent's device, or anew on the next one's if that is lost.
  json ask_first(const json& order) {
    if (!std::exchange(confirming_, true)) tell_all({{"rest", true}});
    for (const agent_link* asked = nullptr; !awaited_; listen()) {
      if (std::exchange(asked, agents_.front()) != agents_.front()) asked->channel.send(order);
    }
    return *std::exchange(awaited_, std::nullopt);
  }

  void tell_all(const json& order) const {
    for (const agent_link* each : agents_) each->channel.send(order);
  }

  void listen() {
    std::vector<pollfd> sockets;
    sockets.reserve(agents_.size());
    for (const agent_link* each : agents_) sockets.push_back({each->channel.socket(), POLLIN, 0});
    const stopwatch watch;
    running_->unlock();
    ::poll(sockets.data(), sockets.size(), 100);
    running_->lock();
    drop_stuck(std::min(watch.seconds(), 1.0));  // any more, and the job was suspended
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      while (const std::optional<json> answer = sockets[i].revents != 0 ? agents_[i]->channel.receive(0) : std::nullopt)
        hear(*agents_[i], *answer);
    }
    for (agent_link* each : agents_) {
      if (!serves(each)) give_up_on(*each);
    }
    std::erase_if(agents_, [&](agent_link* each) { return !serves(each); });
    if (agents_.empty())
      throw error("every worker with this device is lost; the same command resumes", exit_status::no_device);
  }

  /// An agent counts as stuck once others wait for it, and it has been silent far longer than any answer has taken.
  void drop_stuck(double seconds) {
    const auto owes = [&](agent_link* each) { return !each->held.empty() || stopping_.contains(each); };
    for (agent_link* each : agents_) {
      each->silent_seconds = owes(each) ? each->silent_seconds + seconds : 0;
      if (each->silent_seconds > patience_seconds_ + 20 * longest_answer_seconds_ && longest_answer_seconds_ > 0 &&
          !std::ranges::all_of(agents_, owes))
        each->channel = {};
    }
  }

  /// An error may be one machine's, so it ends the run only when it is the last agent's. One that fails a
  /// check of this kernel may still serve the next.
  void hear(agent_link& from, const json& answer) {
    if (excused_.contains(&from)) return;
    longest_answer_seconds_ = std::max(longest_answer_seconds_, std::exchange(from.silent_seconds, 0));
    if (answer.contains("error")) {
      if (std::ranges::count_if(agents_, [&](agent_link* each) { return serves(each); }) == 1)
        throw_if_error(answer, from.name + ": ");
      warn(fmt::format("{}: {}", from.name, answer["error"].get<std::string>()));
      excused_.insert(&from);
      if (answer["exit"] != static_cast<int>(exit_status::check_failed)) from.channel = {};
    }
    if (answer.contains("account")) {
      from.account = account_from_wire(answer["account"]);
    }
    if (answer.contains("trial") || answer.contains("validation") || answer.contains("bounds")) awaited_ = answer;
    if (answer.contains("measured")) {
      const measured_config& made = results_.emplace_back(measured_config{
          answer["problem"], answer["measured"], outcome_from_wire(answer["outcome"]), answer["seconds"]});
      std::erase_if(from.held,
                    [&](const auto& each) { return each.problem == made.problem && each.values == made.values; });
    }
    if (answer.contains("stopped")) {
      from.held.clear();
      stopping_.erase(&from);
    }
  }

  bool serves(agent_link* link) const { return link->channel.open() && !excused_.contains(link); }

  void give_up_on(agent_link& lost) {
    warn(fmt::format("{} is lost, and the others take its work", lost.name));
    waiting_.insert(waiting_.begin(), lost.held.begin(), lost.held.end());
    lost.held.clear();
    stopping_.erase(&lost);
  }

  std::vector<agent_link*> all_;
  std::vector<agent_link*> agents_;  // those that still serve
  std::mutex* running_;
  double patience_seconds_;
  std::optional<std::set<std::size_t>> unannounced_;
  std::deque<measured_config> waiting_;
  std::vector<measured_config> results_;
  std::set<agent_link*> stopping_;
  std::set<agent_link*> excused_;
  std::optional<json> awaited_;
  bool confirming_ = false;
  double longest_answer_seconds_ = 0;
};

}  // namespace warptune::detail
