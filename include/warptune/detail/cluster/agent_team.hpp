// The agents that have one kind of device: it hears their answers, and drops those that are lost or stuck.
#pragma once

#include <mutex>

#include <warptune/detail/cluster/core_shares.hpp>
#include <warptune/detail/measure/worker.hpp>

namespace warptune::detail {

struct team_hooks {
  std::function<void(agent_link& from, const json& answer)> hear;
  std::function<void(agent_link& lost)> replace;  // it no longer serves, and some other agent does
};

/// Each kind of device has a thread, and `running` is held by the one that is not waiting here, so the rest of the
/// engine needs no locks.
class agent_team {
 public:
  /// `patience_seconds` is the least silence for which an agent can count as stuck.
  agent_team(agent_list agents, std::mutex& running, double patience_seconds, team_hooks hooks)
      : all_(agents),
        serving_(std::move(agents)),
        running_(&running),
        patience_seconds_(patience_seconds),
        hooks_(std::move(hooks)) {}

  const agent_list& serving() const { return serving_; }

  work_account account() const {
    work_account total;
    for (const agent_link* each : all_) total += each->account;
    return total;
  }

  void note_answer_time(double seconds) { longest_answer_seconds_ = std::max(longest_answer_seconds_, seconds); }

  /// Hears the answers that come within so many milliseconds. Throws once no agent is left.
  void listen(int milliseconds = 20) {
    std::vector<pollfd> sockets;
    sockets.reserve(serving_.size());
    for (const agent_link* each : serving_) sockets.push_back({each->channel.socket(), POLLIN, 0});
    const stopwatch watch;
    running_->unlock();
    ::poll(sockets.data(), sockets.size(), milliseconds);
    running_->lock();
    drop_stuck(std::min(watch.seconds(), 1.0));  // any more, and the job was suspended
    for (std::size_t i = 0; i < serving_.size(); ++i) {
      if (sockets[i].revents == 0) continue;
      while (const std::optional<json> answer = serving_[i]->channel.receive(0)) hear(*serving_[i], *answer);
    }
    replace_lost();
  }

 private:
  bool serves(const agent_link* link) const { return link->channel.open() && !excused_.contains(link); }

  /// An agent counts as stuck once others wait for it, and it has been silent far longer than any answer has taken.
  void drop_stuck(double seconds) {
    const bool some_wait = !std::ranges::all_of(serving_, &agent_link::owes_anything);
    const double limit_seconds = patience_seconds_ + 20 * longest_answer_seconds_;
    for (agent_link* each : serving_) {
      each->silent_seconds = each->owes_anything() ? each->silent_seconds + seconds : 0;
      if (some_wait && longest_answer_seconds_ > 0 && each->silent_seconds > limit_seconds) each->channel = {};
    }
  }

  void hear(agent_link& from, const json& answer) {
    if (excused_.contains(&from)) return;
    // News of compiles says nothing of the device, which may hang meanwhile.
    if (!answer.contains("variants") || !from.owes_measurements()) {
      note_answer_time(from.silent_seconds);
      from.silent_seconds = 0;
    }
    if (answer.contains("error")) return excuse(from, answer);
    if (answer.contains("account")) from.account = account_from_wire(answer["account"]);
    hooks_.hear(from, answer);
  }

  /// An error may be one machine's, so it ends the run only when it is the last agent's. One that fails a
  /// check of this kernel may still serve the next.
  void excuse(agent_link& from, const json& answer) {
    if (std::ranges::count_if(serving_, [&](const agent_link* each) { return serves(each); }) == 1)
      throw_if_error(answer, from.name + ": ");
    warn(fmt::format("{}: {}", from.name, answer["error"].get<std::string>()));
    excused_.insert(&from);
    if (answer["exit"] != static_cast<int>(exit_status::check_failed)) from.channel = {};
  }

  void replace_lost() {
    agent_list lost;
    for (agent_link* each : serving_) {
      if (serves(each)) continue;
      warn(fmt::format("{} is lost, and the others take its work", each->name));
      lost.push_back(each);
    }
    std::erase_if(serving_, [&](const agent_link* each) { return !serves(each); });
    if (serving_.empty())
      throw error("every worker with this device is lost; the same command resumes", exit_status::no_device);
    for (agent_link* each : lost) {
      hand_over_jobs(*each);
      hooks_.replace(*each);
    }
  }

  void hand_over_jobs(const agent_link& lost) const {
    const auto heir = std::ranges::find_if(
        serving_, [&](const agent_link* each) { return each->machine.shares_cache_with(lost.machine); });
    if (heir != serving_.end()) (*heir)->set_jobs((*heir)->compiles.jobs + lost.compiles.jobs);
  }

  agent_list all_;
  agent_list serving_;
  std::mutex* running_;
  double patience_seconds_;
  team_hooks hooks_;
  std::set<const agent_link*> excused_;
  double longest_answer_seconds_ = 0;
};

}  // namespace warptune::detail
