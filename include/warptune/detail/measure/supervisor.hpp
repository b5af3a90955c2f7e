// Owns a worker, and never touches the device itself. The worker serves problem after problem, until a fault ends it.
#pragma once

#include <warptune/detail/measure/session_server.hpp>

namespace warptune::detail {

inline constexpr double set_up_limit_seconds = 1800;

/// Asks a short-lived worker which device `open` gives.
inline device_info identify_device(const backend_opener& open) {
  const auto identify = [&] { return to_wire(open()->device()); };
  worker::reply reply = run_apart(identify, 120);
  if (reply.killed) reply = run_apart(identify, 120);
  if (reply.state != status::ok) throw error("the device does not open: " + reply.reason, exit_status::no_device);
  return device_from_wire(reply.value);
}

class supervisor {
 public:
  /// `timeout_seconds` of 0 follows the default config's own time.
  supervisor(backend_opener open, session_plans plans, double timeout_seconds)
      : open_(std::move(open)),
        plans_(std::move(plans)),
        timeout_seconds_(timeout_seconds),
        worker_([this](const json& request, heartbeat& pulse) {
          if (!server_) server_.emplace(open_, plans_);
          return server_->serve(request, pulse);
        }) {}

  bool is_set_up(std::size_t problem) const { return worker_.running() && set_up_.contains(problem); }
  const std::vector<std::string>& notes(std::size_t problem) { return facts_[problem].notes; }

  /// The time that went into starting workers and setting problems up.
  double set_up_seconds() const { return set_up_seconds_; }

  /// These problems keep their buffers side by side. Any other loses its own when the next one is set up.
  void keep(std::set<std::size_t> problems) { kept_ = std::move(problems); }

  /// Has `work` done now and then while a call waits for the worker.
  void while_waiting(std::function<void()> work) { while_waiting_ = std::move(work); }

  /// The next request gets a fresh worker.
  void restart() { worker_.stop(); }

  /// These three begin the `session`'s functions of the same names. `result` gives the outcome.
  void evaluate(std::size_t problem, const candidate& next, const time_to_beat& best, bool timed = true) {
    send(problem,
         {{"evaluate", to_wire(next)}, {"best_ms", best.time_ms}, {"anchor_ms", best.anchor_ms}, {"timed", timed}});
  }
  void probe(std::size_t problem, const candidate& next) { send(problem, {{"probe", to_wire(next)}}); }
  void rehearse(std::size_t problem, const candidate& next) { send(problem, {{"rehearse", to_wire(next)}}); }

  /// Nothing if it does not come soon enough.
  std::optional<outcome> result(int milliseconds) {
    const std::optional<worker::reply> reply = receive(milliseconds);
    return reply ? std::optional(outcome_of(*reply)) : std::nullopt;
  }

  /// Checks a candidate, and does not time it.
  outcome check(std::size_t problem, const candidate& next) {
    evaluate(problem, next, {}, false);
    return outcome_of(wait());
  }

  void set_up(std::size_t problem) { ask(problem, {{"ready", true}}); }

  device_peaks peaks(std::size_t problem) { return decode_peaks(ask(problem, {{"peaks", true}}).value); }

  trial confirm(std::size_t problem, const std::vector<candidate>& finalists, std::uint64_t seed,
                const round_limits& limits = {}) {
    json request = {{"confirm", json::array()},
                    {"seed", seed},
                    {"limits",
                     {limits.least, limits.most, limits.budget_ms, limits.until_settled, limits.probed,
                      limits.whole_device, limits.kept}}};
    for (const candidate& each : finalists) request["confirm"].push_back(to_wire(each));
    const worker::reply reply = ask(problem, request);
    trial made{.fault = reply.state == status::ok ? outcome_from_wire(reply.value) : failed(reply.state, reply.reason),
               .baselines = facts_[problem].baselines,
               .notes = facts_[problem].notes};
    if (made.fault.state != status::ok) {
      made.culprit = std::max(reply.entrant, 0);
      restart();
    } else {
      reply.value["times"].get_to(made.times);
      made.timings = timings_from_wire(reply.value["timings"]);
      reply.value["probes"].get_to(made.probes);
      reply.value["throttling"].get_to(made.throttling);
    }
    return made;
  }

 private:
  struct problem_facts {
    double check_seconds = 0;
    std::vector<std::size_t> baselines;
    std::vector<std::string> notes;
  };

  enum class stage : std::uint8_t { first_set_up, later_set_up, request };

  outcome outcome_of(const worker::reply& reply) {
    if (reply.state == status::abandoned) return stopped_launch(worker_.pulse().stopped_after_ms);
    if (reply.state != status::ok) return failed(reply.state, reply.reason);
    if (reply.value.contains("noise")) noise_[problem_] = reply.value["noise"];
    if (reply.value["restart"].get<bool>()) restart();
    return outcome_from_wire(reply.value);
  }

  void send(std::size_t problem, json request) {
    request_ = std::move(request);
    request_["problem"] = problem_ = problem;
    kills_ = 0;
    doubted_ = false;
    resend();
  }

  void resend() {
    if (is_set_up(problem_)) {
      stage_ = stage::request;
      return worker_.send(request_);
    }
    if (one_problem_each_) restart();
    stage_ = worker_.running() ? stage::later_set_up : stage::first_set_up;
    std::erase_if(set_up_, [&](std::size_t each) { return stage_ == stage::first_set_up || !kept_.contains(each); });
    shared_ = stage_ == stage::later_set_up;
    set_up_watch_ = {};
    worker_.send({{"start", true}, {"problem", problem_}, {"keep", kept_}, {"noise", noise_[problem_]}});
  }

  /// A worker that was killed from outside is asked again. Only one that is killed every time, as for using up the
  /// machine's memory, counts against the candidate.
  std::optional<worker::reply> receive(int milliseconds) {
    const double launch_limit = timeout_seconds_ > 0 ? timeout_seconds_ : 5 + 100 * facts_[problem_].check_seconds;
    std::optional<worker::reply> reply;
    try {
      reply = worker_.receive(
          stage_ == stage::request ? launch_limit : std::max(set_up_limit_seconds, timeout_seconds_), milliseconds);
    } catch (const error& failure) {
      if (stage_ != stage::later_set_up) throw;
      reply = worker::reply{{}, status::crash, failure.what()};
    }
    if (!reply) return reply;
    if (stage_ == stage::later_set_up && reply->state != status::ok) {
      // Other problems may have filled the device, or have left the user's code set up for their own sizes.
      one_problem_each_ = true;
    } else if (!reply->killed || ++kills_ > 2) {
      if (stage_ == stage::request && !doubts(*reply)) return reply;
      stage_ == stage::request ? restart() : note_set_up(*reply);
    }
    resend();
    return std::nullopt;
  }

  /// A candidate may also fail because of another problem. The first few such failures have to show in a fresh worker.
  bool doubts(const worker::reply& reply) {
    const outcome result = reply.value.contains("status") ? decode_outcome(reply.value) : failed(reply.state, "");
    const bool fails =
        result.state == status::wrong_result || result.state == status::crash || result.state == status::launch_error;
    if (std::exchange(doubted_, false)) {
      one_problem_each_ = one_problem_each_ || !fails;
      return false;
    }
    doubted_ = fails && shared_ && ++doubts_ <= 3;
    return doubted_;
  }

  worker::reply wait() {
    while (true) {
      if (std::optional<worker::reply> reply = receive(20)) return std::move(*reply);
      if (while_waiting_) while_waiting_();
    }
  }

  worker::reply ask(std::size_t problem, json request) {
    send(problem, std::move(request));
    return wait();
  }

  void note_set_up(const worker::reply& reply) {
    const session_plan& plan = *plans_.at(problem_);
    if (reply.state != status::ok) {
      const bool by_default_config = reply.entrant == session::default_entrant && !reply.killed;
      const std::string who =
          by_default_config ? "the default config" : "the reference, a baseline or the default config";
      const std::string also = plan.ragged && !by_default_config ? " or at " + sizes_text(*plan.ragged) : "";
      fail_set_up(fmt::format("{} ({}) fails at {}{}: {}: {}", who, plan.default_text, sizes_text(plan.tuned), also,
                              name_of(reply.state), reply.reason),
                  plan.tuned, failed(reply.state, reply.reason), by_default_config);
    }
    facts_[problem_] = {reply.value["check_seconds"], reply.value["baselines"], reply.value["notes"]};
    set_up_.insert(problem_);
    set_up_seconds_ += set_up_watch_.seconds();
  }

  backend_opener open_;
  session_plans plans_;
  double timeout_seconds_;
  std::map<std::size_t, problem_facts> facts_;
  std::map<std::size_t, json> noise_;  // what a worker has learnt of each problem's launches, for the next worker
  std::function<void()> while_waiting_;
  std::set<std::size_t> kept_;
  std::set<std::size_t> set_up_;  // in the worker that runs now
  bool shared_ = false;           // that worker has had more than one problem
  bool one_problem_each_ = false;
  bool doubted_ = false;
  int doubts_ = 0;
  std::size_t problem_ = 0;
  json request_;
  stage stage_ = stage::request;
  int kills_ = 0;
  stopwatch set_up_watch_;
  double set_up_seconds_ = 0;
  std::optional<session_server> server_;  // only ever made in the worker
  worker worker_;
};

}  // namespace warptune::detail
