// A worker process that checks sizes one after another, as an application would meet them.
#pragma once

#include <warptune/detail/validation/size_check.hpp>

namespace warptune::detail {

inline json to_wire(const size_request& asked) {
  return json::array({asked.sizes, asked.most_bulk, asked.answer_seconds, asked.alignment, asked.only_shifts,
                      asked.repeats, asked.repeat_seconds, asked.usual_largest});
}

inline size_request request_from_wire(const json& parts) {
  return {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]};
}

inline json to_wire(const size_facts& facts) {
  return json::array({facts.bulk, facts.compared, facts.unmapped_pages, facts.launches, facts.repeats, facts.seconds,
                      facts.launch_seconds, facts.largest});
}

inline size_facts facts_from_wire(const json& parts) {
  return {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]};
}

struct size_result {
  check_step step = check_step::body;  // the last one that began
  outcome result = {};
  size_facts facts = {};

  bool ok() const { return result.state == status::ok; }
};

class size_worker {
 public:
  /// `timeout_seconds` of 0 follows the time that the right answer takes.
  size_worker(const kernel_view& kernel, backend_opener open, candidate default_config, double timeout_seconds)
      : kernel_(&kernel),
        open_(std::move(open)),
        default_(std::move(default_config)),
        timeout_seconds_(timeout_seconds),
        worker_([this](const json& request, heartbeat& pulse) { return serve(request, pulse); }) {}

  const candidate& default_config() const { return default_; }

  /// The sizes that the running worker has met, the first one first.
  const std::vector<size_row>& history() const { return history_; }

  void restart() {
    worker_.stop();
    history_.clear();
  }

  /// After anything has failed on the device, the next check gets a fresh worker.
  size_result check(const candidate& code, const size_request& asked) {
    worker_.send({{"code", to_wire(code)}, {"asked", to_wire(asked)}});
    std::optional<worker::reply> reply;
    while (!reply) reply = worker_.receive(timeout_seconds_ > 0 ? timeout_seconds_ : 5, 20);

    size_result made{static_cast<check_step>(std::max(reply->entrant, 0))};
    if (reply->state == status::ok) {
      made.result = outcome_from_wire(reply->value);
      made.facts = facts_from_wire(reply->value["facts"]);
    } else {
      made.result = failed(reply->state, reply->reason, !reply->killed);
    }
    if (made.ok()) history_.push_back(asked.sizes);
    if (!made.ok() && made.result.state != status::pruned) restart();
    return made;
  }

 private:
  json serve(const json& request, heartbeat& pulse) {
    pulse.beat(120);
    if (!device_) device_ = open_();
    size_check check(*device_, pulse, default_, timeout_seconds_ > 0);
    json answer = to_wire(guarded([&] {
      check.run(*kernel_, candidate_from_wire(request["code"]), request_from_wire(request["asked"]));
      return outcome{};
    }));
    answer["facts"] = to_wire(check.facts());
    return answer;
  }

  const kernel_view* kernel_;
  backend_opener open_;
  candidate default_;
  double timeout_seconds_;
  std::vector<size_row> history_;
  std::unique_ptr<backend> device_;  // only ever opened in the worker
  worker worker_;
};

}  // namespace warptune::detail
