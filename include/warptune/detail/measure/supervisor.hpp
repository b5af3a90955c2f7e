// The supervisor's side of a session: it replaces the worker after a fault, and never touches the device itself.
#pragma once

#include <warptune/detail/measure/session.hpp>
#include <warptune/detail/measure/wire.hpp>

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
  supervisor(session_plan plan, double timeout_seconds)
      : plan_(std::move(plan)),
        timeout_seconds_(timeout_seconds),
        worker_([this](const json& request, heartbeat& pulse) { return serve(request, pulse); }) {}

  bool running() const { return worker_.running(); }
  const description& problem() const { return plan_.tuned; }
  const std::vector<std::string>& notes() const { return notes_; }

  outcome evaluate(const candidate& next, const time_to_beat& best, bool timed = true) {
    return outcome_of(
        ask({{"evaluate", to_wire(next)}, {"best_ms", best.time_ms}, {"anchor_ms", best.anchor_ms}, {"timed", timed}}));
  }

  outcome probe(const candidate& next) { return outcome_of(ask({{"probe", to_wire(next)}})); }

  /// Begins `session::rehearse`, whose outcome `rehearsed` gives once it is there.
  void rehearse(const candidate& next) { send({{"rehearse", to_wire(next)}}); }

  std::optional<outcome> rehearsed() {
    const std::optional<worker::reply> reply = receive(0);
    return reply ? std::optional(outcome_of(*reply)) : std::nullopt;
  }

  void start() { ask({{"ready", true}}); }

  device_peaks peaks() { return decode_peaks(ask({{"peaks", true}}).value); }

  /// Ends the worker, so the next call has a fresh one.
  trial confirm(const std::vector<candidate>& finalists, std::uint64_t seed, const round_limits& limits = {}) {
    json request = {{"confirm", json::array()},
                    {"seed", seed},
                    {"limits", {limits.least, limits.most, limits.budget_ms, limits.until_settled}}};
    for (const candidate& each : finalists) request["confirm"].push_back(to_wire(each));
    const worker::reply reply = ask(request);
    worker_.stop();
    trial made{.fault = reply.state == status::ok ? decode_outcome(reply.value) : failed(reply.state, reply.reason),
               .baselines = baselines_,
               .notes = notes_};
    if (made.fault.state != status::ok) {
      made.culprit = std::max(reply.entrant, 0);
    } else {
      reply.value["times"].get_to(made.times);
      reply.value["throttling"].get_to(made.throttling);
    }
    return made;
  }

 private:
  outcome outcome_of(const worker::reply& reply) {
    if (reply.state != status::ok) return failed(reply.state, reply.reason);
    if (reply.value["restart"].get<bool>()) worker_.stop();
    return decode_outcome(reply.value);
  }

  void send(json request) {
    request_ = std::move(request);
    kills_ = 0;
    resend();
  }

  void resend() {
    starting_ = !worker_.running();
    worker_.send(starting_ ? json{{"start", true}} : request_);
  }

  /// A worker that was killed from outside is asked again. Only one that is killed every time, as for using up the
  /// machine's memory, counts against the candidate.
  std::optional<worker::reply> receive(int milliseconds) {
    const double launch_limit = timeout_seconds_ > 0 ? timeout_seconds_ : 5 + 100 * check_seconds_;
    std::optional<worker::reply> reply =
        worker_.receive(starting_ ? std::max(set_up_limit_seconds, timeout_seconds_) : launch_limit, milliseconds);
    if (!reply) return reply;
    if (!reply->killed || ++kills_ > 2) {
      if (!starting_) return reply;
      note_start(*reply);
    }
    resend();
    return std::nullopt;
  }

  worker::reply ask(json request) {
    send(std::move(request));
    while (true) {
      if (std::optional<worker::reply> reply = receive(20)) return std::move(*reply);
    }
  }

  void note_start(const worker::reply& reply) {
    if (reply.state != status::ok) {
      throw error(
          fmt::format("the reference, a baseline or the default config ({}) fails at {}{}: {}: {}", plan_.default_text,
                      sizes_text(plan_.tuned), plan_.ragged ? " or at " + sizes_text(*plan_.ragged) : "",
                      name_of(reply.state), reply.reason),
          exit_status::check_failed);
    }
    check_seconds_ = reply.value["check_seconds"].get<double>();
    notes_ = reply.value["notes"].get<std::vector<std::string>>();
    baselines_ = reply.value["baselines"].get<std::vector<std::size_t>>();
  }

  /// Runs in the worker.
  json serve(const json& request, heartbeat& pulse) {
    if (request.contains("start")) {
      session_ = std::make_unique<session>(plan_, pulse);
      return {{"check_seconds", session_->check_seconds()},
              {"notes", session_->notes()},
              {"baselines", session_->usable_baselines()}};
    }
    json answer = json::object();
    if (request.contains("ready")) return answer;
    if (request.contains("peaks")) {
      pulse.beat(120);
      add_peaks(answer, session_->device().peaks(plan_.cache));
      return answer;
    }
    if (!request.contains("confirm")) {
      const outcome result =
          request.contains("rehearse") ? session_->rehearse(candidate_from_wire(request["rehearse"]))
          : request.contains("probe")
              ? session_->probe(candidate_from_wire(request["probe"]))
              : session_->evaluate(candidate_from_wire(request["evaluate"]),
                                   {request["best_ms"].get<double>(), request["anchor_ms"].get<double>()},
                                   request["timed"].get<bool>());
      add_outcome(answer, result);
      answer["restart"] = session_->spoiled() || result.state == status::crash || result.state == status::launch_error;
      return answer;
    }
    std::vector<candidate> finalists;
    for (const json& each : request["confirm"]) finalists.push_back(candidate_from_wire(each));
    round_times times;
    add_outcome(answer, guarded([&] {
                  const json& limits = request["limits"];
                  times = session_->confirm(finalists, request["seed"].get<std::uint64_t>(),
                                            {limits[0], limits[1], limits[2], limits[3]});
                  return outcome{};
                }));
    answer["times"] = times;
    answer["throttling"] = session_->throttling();
    return answer;
  }

  session_plan plan_;
  double timeout_seconds_;
  double check_seconds_ = 0;
  json request_;
  bool starting_ = false;
  int kills_ = 0;
  std::vector<std::size_t> baselines_;
  std::vector<std::string> notes_;
  std::unique_ptr<session> session_;  // only ever made in the worker
  worker worker_;
};

}  // namespace warptune::detail
