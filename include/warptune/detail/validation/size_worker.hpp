// A worker process that checks sizes one after another, as an application would meet them.
#pragma once

#include <warptune/detail/validation/size_check.hpp>

namespace warptune::detail {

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
    const json request = {{"code", to_wire(code)},
                          {"asked",
                           {asked.sizes, asked.most_bulk, asked.answer_seconds, asked.alignment, asked.only_shifts,
                            asked.repeats, asked.repeat_seconds}}};
    worker_.send(request);
    std::optional<worker::reply> reply;
    while (!reply) reply = worker_.receive(timeout_seconds_ > 0 ? timeout_seconds_ : 5, 20);

    size_result made{static_cast<check_step>(std::max(reply->entrant, 0))};
    if (reply->state == status::ok) {
      const json& facts = reply->value["facts"];
      made.result = outcome_from_wire(reply->value);
      made.facts = {facts[0], facts[1], facts[2], facts[3], facts[4], facts[5], facts[6]};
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
    const json& asked = request["asked"];
    size_check check(*device_, pulse, default_, timeout_seconds_ > 0);
    json answer = to_wire(guarded([&] {
      check.run(*kernel_, candidate_from_wire(request["code"]),
                {asked[0], asked[1], asked[2], asked[3], asked[4], asked[5], asked[6]});
      return outcome{};
    }));
    const size_facts& facts = check.facts();
    answer["facts"] = {facts.bulk,    facts.compared, facts.unmapped_pages, facts.launches,
                       facts.repeats, facts.seconds,  facts.launch_seconds};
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
