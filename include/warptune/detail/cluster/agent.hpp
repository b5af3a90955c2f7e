// A process that compiles and measures on one device for a coordinator: an MPI rank, or one of a machine's workers.
#pragma once

#include <warptune/detail/cluster/agent_link.hpp>
#include <warptune/detail/measure/wire.hpp>
#include <warptune/detail/tuning/prebuilding_evaluator.hpp>

namespace warptune::detail {

/// Where an agent stands among those of its machine.
struct local_rank {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// Equal for tuners whose times of this kernel may be pooled.
inline std::string version_of(const kernel_entry& entry) {
  std::string text = entry.schema.code_hash;
  for (const problem_summary& each : entry.problems) text += each.facts.inputs;
  return text;
}

/// | it is told | it answers |
/// | `kernel`, `code` | `turned`, which ends all answers about the last kernel; then `device` |
/// | `search`: the problems' indices | |
/// | `measure`: configs, each with its `problem` and `best` | `measured`, `problem`, `outcome` and `seconds`, for each
/// | | `stop` | `stopped` | | `rest`: the search is over | | | `confirm`: configs, and `problem` | `trial` | |
/// `prepare`: configs that will be validated | | | `validate`: an order | `validation` | | `bound`: a config, and the
/// sizes at which it has `launched` | `bounds` |
///
/// Answers also carry its `account`. Any may be `error` instead. It keeps no records, and ends with
/// its channel.
class agent {
 public:
  /// `known` is its device, if the coordinator has opened that already.
  agent(line_channel channel, const catalogue& kernels, run_options options, local_rank rank,
        std::optional<device_info> known = {})
      : channel_(std::move(channel)),
        kernels_(&kernels),
        options_(std::move(options)),
        rank_(rank),
        known_(std::move(known)) {
    const auto cores = static_cast<std::size_t>(::sysconf(_SC_NPROCESSORS_ONLN));
    if (options_.jobs == 0) options_.jobs = std::clamp<std::size_t>(cores / rank_.count, 1, usable_cores());
  }

  void serve() {
    std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the coordinator
    while (channel_.open()) {
      const bool busy = evaluator_ && evaluator_->pending() > 0;
      try {
        if (const std::optional<json> order = channel_.receive(busy ? 0 : -1)) {
          obey(*order);
        } else if (busy && channel_.open()) {
          report(evaluator_->step(best_));
        }
      } catch (const std::exception& failure) {
        searching_ = false;
        if (evaluator_) evaluator_->abandon();
        channel_.send(error_answer(failure));
      }
    }
  }

 private:
  void obey(const json& order) {
    if (order.contains("kernel")) return take_kernel(order["kernel"], order["code"]);
    if (order.contains("measure")) {
      if (!searching_) return;
      for (const json& each : order["measure"]) {
        best_[each["problem"]].take(each["best"][0], each["best"][1]);
        evaluator_->add(each["problem"], each["config"]);
      }
      return;
    }
    stop();
    if (order.contains("stop")) return answer({{"stopped", true}});
    if (!evaluator_) refuse("it has no device for this kernel");
    if (order.contains("rest")) return evaluator_->end_search();
    if (order.contains("confirm"))
      return answer({{"trial", to_wire(evaluator_->run_trial(order["problem"], order["confirm"]))}});
    if (order.contains("prepare")) return evaluator_->prepare_validation(order["prepare"]);
    if (order.contains("validate")) {
      const validation made = evaluator_->run_validation(order_from_wire(order["validate"]));
      return answer({{"validation", encode(made)}, {"lasting", made.result.lasting}});
    }
    if (order.contains("bound"))
      return answer({{"bounds", encode(evaluator_->find_bounds({order["bound"], order["launched"]}))}});
    best_.clear();
    evaluator_->begin(order["search"]);
    searching_ = true;
    evaluator_->warm_up(order["search"][0], {});
  }

  void stop() {
    searching_ = false;
    if (evaluator_) report(evaluator_->stop());
  }

  void report(const std::vector<measured_config>& results) {
    for (const measured_config& each : results) {
      problem_state& work = states_[each.problem];
      work.learn(each.values, each.result);
      best_[each.problem].take(work.known().at(each.values));
      answer({{"measured", each.values},
              {"problem", each.problem},
              {"outcome", to_wire(each.result)},
              {"seconds", each.seconds}});
    }
  }

  void answer(json value) {
    if (evaluator_) value["account"] = to_wire(evaluator_->account());
    channel_.send(value);
  }

  void take_kernel(const std::string& name, const std::string& version) {
    searching_ = false;
    evaluator_.reset();
    states_.clear();
    channel_.send({{"turned", true}});
    const auto entry =
        std::ranges::find_if(kernels_->kernels(), [&](const auto& each) { return each.schema.kernel == name; });
    if (entry == kernels_->kernels().end() || version_of(*entry) != version)
      refuse("its tuner has other code or input data than the first rank's");
    // With no list, a machine's agents go round its devices.
    const std::vector<int>& listed = options_.devices.listed;
    const int ordinal = !listed.empty()    ? listed[rank_.index % listed.size()]
                        : rank_.index == 0 ? 0
                                           : static_cast<int>(rank_.index) % device_count(*entry);
    const device_info device = known_ ? *known_ : identify_device(opener_for(*entry, options_, ordinal));
    lock_.emplace(device);
    device_.emplace(run_context{options_, kernels_->build(), store_}, *entry, device, ordinal);
    states_ = problems_on(*device_);
    evaluator_ = make_local_evaluator(*device_, states_, &*lock_);
    answer({{"device", to_wire(device)}});
  }

  /// Opening the first GPU to ask would take memory there, and fail if another rank has it to itself.
  int device_count(const kernel_entry& entry) const {
    if (entry.traits->count_devices == nullptr) return identify_device(opener_for(entry, options_, 0)).among;
    const worker::reply reply = run_apart([&] { return json{{"count", entry.traits->count_devices()}}; }, 120);
    return reply.state == status::ok ? std::max(reply.value["count"].get<int>(), 1) : 1;
  }

  line_channel channel_;
  const catalogue* kernels_;
  run_options options_;
  local_rank rank_;
  std::optional<device_info> known_;
  record_store store_{""};
  std::optional<device_lock> lock_;
  std::optional<device_context> device_;
  std::deque<problem_state> states_;
  std::unique_ptr<local_evaluator> evaluator_;
  bool searching_ = false;
  times_to_beat best_;
};

}  // namespace warptune::detail
