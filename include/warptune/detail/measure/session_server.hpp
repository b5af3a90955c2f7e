// The worker's side of a supervisor: one device, and a session for each problem that is being measured.
#pragma once

#include <warptune/detail/measure/session.hpp>
#include <warptune/detail/measure/wire.hpp>

namespace warptune::detail {

/// By each problem's place among the kernel's. They are all made before a worker is forked.
using session_plans = std::map<std::size_t, const session_plan*>;

class session_server {
 public:
  session_server(const backend_opener& open, const session_plans& plans) : plans_(&plans) {
    const stopwatch watch;
    device_ = open();
    opening_seconds_ = watch.seconds();
  }

  json serve(const json& request, heartbeat& pulse) {
    const std::size_t problem = request["problem"];
    if (request.contains("start")) return start(problem, request["keep"], request["noise"], pulse);
    session& current = sessions_.at(problem);
    json answer = json::object();
    if (request.contains("ready")) return answer;
    if (request.contains("confirm")) return confirm(current, request);
    if (request.contains("peaks")) {
      pulse.beat(120);
      add_peaks(answer, device_->peaks(plans_->at(problem)->cache));
      return answer;
    }
    const std::vector<launch_noise::profile> known_before = current.noise().profiles();
    const outcome result =
        request.contains("rehearse") ? current.rehearse(candidate_from_wire(request["rehearse"]))
        : request.contains("probe")
            ? current.probe(candidate_from_wire(request["probe"]))
            : current.evaluate(candidate_from_wire(request["evaluate"]),
                               {request["best_ms"].get<double>(), request["anchor_ms"].get<double>()},
                               request["timed"].get<bool>());
    answer = to_wire(result);
    if (current.noise().profiles() != known_before) answer["noise"] = current.noise().profiles();
    answer["restart"] = current.spoiled() || result.state == status::crash || result.state == status::launch_error;
    return answer;
  }

 private:
  json start(std::size_t problem, const std::set<std::size_t>& keep, const json& noise, heartbeat& pulse) {
    std::erase_if(sessions_, [&](const auto& each) { return each.first == problem || !keep.contains(each.first); });
    const double started = steady_seconds() - opening_seconds_;
    session& made = sessions_.try_emplace(problem, *plans_->at(problem), *device_, pulse, started).first->second;
    if (!noise.is_null()) made.noise().restore(noise.get<std::vector<launch_noise::profile>>());
    return {{"check_seconds", made.check_seconds()}, {"notes", made.notes()}, {"baselines", made.usable_baselines()}};
  }

  static json confirm(session& current, const json& request) {
    std::vector<candidate> finalists;
    for (const json& each : request["confirm"]) finalists.push_back(candidate_from_wire(each));
    round_times times;
    json answer = to_wire(guarded([&] {
      const json& limits = request["limits"];
      times = current.confirm(finalists, request["seed"].get<std::uint64_t>(),
                              {limits[0], limits[1], limits[2], limits[3], limits[4], limits[5], limits[6]});
      return outcome{};
    }));
    answer["times"] = times;
    answer["timings"] = to_wire(current.timings());
    answer["probes"] = current.probes();
    answer["throttling"] = current.throttling();
    return answer;
  }

  std::unique_ptr<backend> device_;
  double opening_seconds_ = 0;
  const session_plans* plans_;
  std::map<std::size_t, session> sessions_;
};

}  // namespace warptune::detail
