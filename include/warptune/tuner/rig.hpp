// The supervisor's side of a session: it replaces the worker after a fault, and never touches the device itself.
#pragma once

#include <warptune/measure/session.hpp>
#include <warptune/records/decode.hpp>

namespace warptune::detail {

using backend_opener = std::function<std::unique_ptr<backend>()>;

inline constexpr double set_up_limit_seconds = 1800;

/// Asks a short-lived worker which device `open` gives.
inline device_info identify_device(const backend_opener& open) {
  worker probe([&](const json& /*request*/, heartbeat& /*pulse*/) {
    const device_info found = open()->device();
    json answer = encode(found);
    answer["unit"] = std::vector<unsigned char>(found.unit.begin(), found.unit.end());
    answer["simulated"] = found.simulated;
    return answer;
  });
  const worker::reply reply = probe.ask(json::object(), 120);
  if (reply.state != status::ok) throw error("the device does not open: " + reply.reason, exit_status::no_device);
  device_info device = decode_device(reply.value);
  for (const json& byte : reply.value["unit"]) device.unit += static_cast<char>(byte.get<int>());
  device.simulated = reply.value["simulated"].get<bool>();
  return device;
}

class rig {
 public:
  struct confirmation {
    round_times times;
    std::vector<std::size_t> baselines;  // the callables that follow the finalists in `times`
    outcome fault;                       // unless ok, there are no times
    int culprit = -1;
    std::set<std::string> throttling = {};
  };

  /// `timeout_seconds` of 0 follows the default config's own time.
  rig(session_plan plan, double timeout_seconds)
      : plan_(std::move(plan)),
        timeout_seconds_(timeout_seconds),
        worker_([this](const json& request, heartbeat& pulse) { return serve(request, pulse); }) {}

  const description& problem() const { return plan_.tuned; }
  const std::vector<std::string>& notes() const { return notes_; }

  outcome evaluate(const candidate& next, const time_to_beat& best, bool timed = true) {
    return outcome_of(
        {{"evaluate", to_wire(next)}, {"best_ms", best.time_ms}, {"anchor_ms", best.anchor_ms}, {"timed", timed}});
  }

  outcome probe(const candidate& next) { return outcome_of({{"probe", to_wire(next)}}); }

  device_peaks peaks() {
    if (!worker_.running()) start();
    return decode_peaks(worker_.ask({{"peaks", true}}, 120).value);
  }

  /// Ends the worker, so the next call has a fresh one.
  confirmation confirm(const std::vector<candidate>& finalists, std::uint64_t seed, const round_limits& limits = {}) {
    json request = {{"confirm", json::array()},
                    {"seed", seed},
                    {"limits", {limits.least, limits.most, limits.budget_ms, limits.until_settled}}};
    for (const candidate& each : finalists) request["confirm"].push_back(to_wire(each));
    const worker::reply reply = ask(request);
    worker_.stop();
    if (reply.state != status::ok) return {{}, baselines_, failed(reply.state, reply.reason), reply.subject};
    return {reply.value["times"].get<round_times>(), baselines_, decode_outcome(reply.value), reply.subject,
            reply.value["throttling"].get<std::set<std::string>>()};
  }

 private:
  // A forked worker has the supervisor's addresses, so a function's address can travel as a number.
  static json to_wire(const candidate& each) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(each.config.data());
    return {{"config", std::vector<unsigned char>(bytes, bytes + each.config.size() * sizeof(std::max_align_t))},
            {"function", bits_as<std::uintptr_t>(each.code.function)},
            {"module", each.code.module},
            {"symbol", each.code.symbol},
            {"constants", each.code.constants},
            {"hash", each.code.code_hash},
            {"name", each.name}};
  }

  static candidate from_wire(const json& each) {
    const auto bytes = each["config"].get<std::vector<unsigned char>>();
    candidate made;
    made.config.resize(bytes.size() / sizeof(std::max_align_t));
    std::memcpy(made.config.data(), bytes.data(), bytes.size());
    made.code = {bits_as<entry_point>(each["function"].get<std::uintptr_t>()), each["module"], each["symbol"],
                 each["constants"], each["hash"]};
    made.name = each["name"];
    return made;
  }

  outcome outcome_of(const json& request) {
    const worker::reply reply = ask(request);
    if (reply.state != status::ok) return failed(reply.state, reply.reason);
    if (reply.value["restart"].get<bool>()) worker_.stop();
    return decode_outcome(reply.value);
  }

  worker::reply ask(const json& request) {
    if (!worker_.running()) start();
    return worker_.ask(request, timeout_seconds_ > 0 ? timeout_seconds_ : 5 + 100 * check_seconds_);
  }

  void start() {
    const worker::reply reply = worker_.ask({{"start", true}}, std::max(set_up_limit_seconds, timeout_seconds_));
    if (reply.state != status::ok) {
      throw error(
          fmt::format("the reference, a baseline or the default config ({}) fails at {}{}: {}: {}", plan_.usual_text,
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
    if (request.contains("peaks")) {
      add_peaks(answer, session_->device().peaks());
      return answer;
    }
    if (!request.contains("confirm")) {
      const outcome result =
          request.contains("probe")
              ? session_->probe(from_wire(request["probe"]))
              : session_->evaluate(from_wire(request["evaluate"]),
                                   {request["best_ms"].get<double>(), request["anchor_ms"].get<double>()},
                                   request["timed"].get<bool>());
      add_outcome(answer, result);
      answer["restart"] = session_->spoiled() || result.state == status::crash || result.state == status::launch_error;
      return answer;
    }
    std::vector<candidate> finalists;
    for (const json& each : request["confirm"]) finalists.push_back(from_wire(each));
    round_times times;
    add_outcome(answer, session::guarded([&] {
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
  std::vector<std::size_t> baselines_;
  std::vector<std::string> notes_;
  std::unique_ptr<session> session_;  // only ever made in the worker
  worker worker_;
};

}  // namespace warptune::detail
