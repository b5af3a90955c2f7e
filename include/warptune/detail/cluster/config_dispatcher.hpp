// Gives each config to an agent that has room for it, on a machine that has its variant.
#pragma once

#include <warptune/detail/cluster/remote_compilers.hpp>
#include <warptune/detail/tuning/prebuilding_evaluator.hpp>

namespace warptune::detail {

class config_dispatcher {
 public:
  /// `compilers` is null if the agents have none.
  config_dispatcher(const agent_team& team, remote_compilers* compilers, const kernel_entry& entry,
                    const search_options& search)
      : team_(&team), compilers_(compilers), entry_(&entry), search_(&search) {}

  void begin(const std::set<std::size_t>& problems) {
    problems_ = problems;
    for (agent_link* each : team_->serving()) each->search = {};
  }

  /// Configs for a busy machine wait here, so that those behind them can reach an idle one. A sweep's batches are long.
  std::size_t room(bool sweeping, std::uint64_t left) {
    const std::size_t agents = team_->serving().size();
    sweeping_ = sweeping;
    left_ = left + waiting_.size();
    assign();
    if (waiting_.size() >= (sweeping ? 64 : 2) * agents) return 0;
    std::size_t all = 0;
    for (const agent_link* each : team_->serving()) all += room_at(*each);
    return all;
  }

  void add(std::size_t problem, const row& config) { waiting_.push_back({problem, config, {}}); }

  std::size_t pending() const {
    std::size_t all = waiting_.size();
    for (const agent_link* each : team_->serving()) all += each->search.held.size();
    return all;
  }

  /// Tells each agent what it is to do next.
  void send(const times_to_beat& best) {
    assign();
    for (agent_link* each : team_->serving()) {
      if (!has_default(*each)) {
        if (!compilers_->is_compiling_near(*each, default_config())) compilers_->start_near(*each, {default_config()});
        continue;
      }
      if (!each->search.announced) each->channel.send({{"search", problems_}});
      each->search.announced = true;
      if (each->search.unsent > 0) send_configs(*each, best);
      if (!each->search.held.empty()) continue;
      warm_up(*each);
      if (compilers_ != nullptr && !waiting_.empty()) compile_for(*each);
    }
  }

  void note_result(agent_link& from, const measured_config& result) {
    std::erase_if(from.search.held, [&](const measured_config& each) {
      return each.problem == result.problem && each.values == result.values;
    });
    if (!result.result.timed() || result.values == default_config()) return;
    total_seconds_ += result.seconds;
    ++results_;
  }

  void take_back(agent_link& lost) {
    waiting_.insert(waiting_.begin(), lost.search.held.begin(), lost.search.held.end());
    lost.search = {};
  }

  void drop_waiting() { waiting_.clear(); }

 private:
  const row& default_config() const { return entry_->kernel.space().default_config; }
  double seconds_each() const { return results_ > 0 ? total_seconds_ / static_cast<double>(results_) : HUGE_VAL; }

  /// No problem can be set up without it.
  bool has_default(const agent_link& agent) const {
    return compilers_ == nullptr || compilers_->has_ended_near(agent, default_config());
  }

  /// An agent holds the config that it measures, and as many as it gets through during a round trip. A trip that is
  /// short beside a config is not worth choosing the next one early.
  std::size_t depth() const {
    constexpr double round_trip_seconds = 0.002;
    if (seconds_each() > 50 * round_trip_seconds) return sweeping_ ? 2 : 1;
    return 1 + static_cast<std::size_t>(std::min(std::ceil(round_trip_seconds / seconds_each()), 3.0));
  }

  /// Towards the end each takes fewer, so that all finish together. Workers that build take a whole round at once.
  std::size_t room_at(const agent_link& agent) const {
    const std::size_t held = agent.search.held.size();
    std::size_t most = search_->batch > 0 ? std::min(search_->batch, depth()) : depth();
    if (entry_->traits->builds_in_worker) {
      if (held > agent.search.unsent) return 0;
      most = build_round(*search_, std::max<std::size_t>(agent.compiles.jobs, 1), sweeping_);
    }
    most = std::min<std::uint64_t>(most, 1 + left_ / (2 * team_->serving().size()));
    return most - std::min(most, held);
  }

  /// Of those that it can measure, it prefers one of a problem that it has set up.
  std::deque<measured_config>::iterator choice_of(const agent_link& agent) {
    auto first = waiting_.end();
    for (auto each = waiting_.begin(); each != waiting_.end(); ++each) {
      if (compilers_ != nullptr && !compilers_->is_known_to(agent, each->values)) continue;
      if (agent.search.problems.contains(each->problem)) return each;
      if (first == waiting_.end()) first = each;
    }
    return first;
  }

  void assign() {
    agent_list open = team_->serving();
    std::erase_if(open, [this](const agent_link* each) { return room_at(*each) == 0 || !has_default(*each); });
    while (!open.empty() && !waiting_.empty()) {
      const auto freest = std::ranges::min_element(open, {}, [](const agent_link* each) {
        return std::pair(each->search.held.size(), each->search.setting_up);
      });
      agent_link& agent = **freest;
      const auto next = choice_of(agent);
      if (next == waiting_.end()) {
        open.erase(freest);
        continue;
      }
      agent.search.problems.insert(next->problem);
      agent.search.held.push_back(std::move(*next));
      ++agent.search.unsent;
      waiting_.erase(next);
      if (room_at(agent) == 0) open.erase(freest);
    }
  }

  static void send_configs(agent_link& agent, const times_to_beat& best) {
    json parcel = json::array();
    for (const measured_config& each : std::span(agent.search.held).last(agent.search.unsent)) {
      const time_to_beat& own = best.at(each.problem);
      parcel.push_back({{"config", each.values}, {"problem", each.problem}, {"best", {own.time_ms, own.anchor_ms}}});
    }
    agent.search.unsent = 0;
    agent.channel.send({{"measure", parcel}});
  }

  /// An idle agent sets one problem up, and the others too while it has to wait for the compilers anyway.
  void warm_up(agent_link& agent) const {
    agent_search& own = agent.search;
    const bool waits_for_compilers = compilers_ != nullptr && compilers_->compiling() > 0;
    if (own.setting_up || left_ == 0 || (!own.problems.empty() && !waits_for_compilers)) return;
    const auto next = std::ranges::find_if(problems_, [&](std::size_t each) { return !own.problems.contains(each); });
    if (next == problems_.end()) return;
    own.problems.insert(*next);
    own.setting_up = true;
    agent.channel.send({{"set_up", *next}});
  }

  /// How long the config at this place will wait for a device: for ever, if no machine has its variant any more.
  double wait_seconds(std::size_t place) const {
    const row& config = waiting_[place].values;
    const auto takers = std::ranges::count_if(team_->serving(), [&](const agent_link* each) {
      return compilers_->is_known_to(*each, config) || compilers_->is_compiling_near(*each, config);
    });
    if (takers == 0) return HUGE_VAL;
    return results_ > 0 ? seconds_each() * static_cast<double>(place) / static_cast<double>(takers) : 0;
  }

  /// The machine of an idle agent compiles what would wait longer than that for another machine.
  void compile_for(const agent_link& agent) {
    if (!compilers_->has_idle_job_near(agent)) return;
    const std::size_t most = std::min<std::size_t>(compilers_->largest_batch(), 8);
    const double compile_seconds = compilers_->costs().known() ? compilers_->costs().seconds_for(most) : 10;
    std::vector<row> batch;
    for (std::size_t place = waiting_.size(); place-- > 0 && batch.size() < most;) {
      const row& config = waiting_[place].values;
      if (wait_seconds(place) > compile_seconds && !compilers_->is_compiling_near(agent, config))
        batch.push_back(config);
    }
    if (!batch.empty()) compilers_->start_near(agent, batch);
  }

  const agent_team* team_;
  remote_compilers* compilers_;
  const kernel_entry* entry_;
  const search_options* search_;
  std::set<std::size_t> problems_;
  std::deque<measured_config> waiting_;  // with no results yet
  bool sweeping_ = false;
  std::uint64_t left_ = 0;
  double total_seconds_ = 0;
  std::size_t results_ = 0;
};

}  // namespace warptune::detail
