// A process that compiles and measures on one device for a coordinator: an MPI rank, or one of a machine's workers.
#pragma once

#include <warptune/detail/cluster/agent_link.hpp>
#include <warptune/detail/cluster/compile_service.hpp>
#include <warptune/detail/measure/wire.hpp>
#include <warptune/detail/tuning/prebuilding_evaluator.hpp>

namespace warptune::detail {

/// Equal for tuners whose times of this kernel may be pooled.
inline std::string version_of(const kernel_entry& entry) {
  std::string text = entry.schema.code_hash;
  for (const problem_summary& each : entry.problems) text += each.facts.inputs;
  return text;
}

/// | it is told | it answers |
/// | `kernel`, `code` | `turned`, which ends all answers about the last kernel; then `device`, `machine` |
/// | `jobs`: how many compilers it may run | |
/// | `list` | `variants`: all that its cache holds |
/// | `compile`: a batch of variants | `variants`, as they end |
/// | `search`: the problems' indices | |
/// | `set_up`: a problem | `set_up` |
/// | `measure`: configs, each with `problem` and `best` | for each: `measured`, `problem`, `outcome`, `seconds` |
/// | `stop` | `stopped` |
/// | `rest`: the search is over | |
/// | `confirm`: configs, and `problem` | `trial` |
/// | `prepare`: configs that will be validated | |
/// | `validate`: an order | `validation` |
/// | `bound`: a config, and the sizes at which it has `launched` | `bounds` |
///
/// Answers also carry its `account`. Any may be `error` instead. It keeps no records, and ends with its channel.
class agent {
 public:
  /// `place` counts the agents before it on its machine. `known` is its device, if the coordinator has opened that.
  agent(line_channel channel, const catalogue& kernels, run_options options, std::size_t place,
        std::optional<device_info> known = {})
      : channel_(std::move(channel)),
        kernels_(&kernels),
        options_(std::move(options)),
        place_(place),
        known_(std::move(known)) {}

  void serve() {
    std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the coordinator
    while (channel_.open()) {
      try {
        if (const std::optional<json> order = next_order()) {
          obey(*order);
        } else if (busy() && channel_.open()) {
          report(evaluator_->step(best_));
          report_compiles();
        }
      } catch (const std::exception& failure) {
        searching_ = false;
        if (evaluator_) evaluator_->abandon();
        compiles_.reset();
        channel_.send(error_answer(failure));
      }
    }
  }

 private:
  bool busy() const { return (evaluator_ && evaluator_->pending() > 0) || (compiles_ && compiles_->busy()); }

  std::optional<json> next_order() {
    if (deferred_.empty()) return channel_.receive(busy() ? 0 : -1);
    json order = std::move(deferred_.front());
    deferred_.pop_front();
    return order;
  }

  void obey(const json& order) {
    if (order.contains("kernel")) return take_kernel(order["kernel"], order["code"]);
    if (order.contains("measure")) return take_configs(order["measure"]);
    if (order.contains("set_up")) return set_up(order["set_up"]);
    if (order.contains("compile")) return compile(order["compile"]);
    if (!evaluator_) refuse("it has no device for this kernel");
    if (order.contains("jobs")) return device_->variants.set_jobs(order["jobs"]);
    if (order.contains("list")) return answer(compiles_.value().list());
    stop();
    if (order.contains("stop")) return answer({{"stopped", true}});
    if (order.contains("rest")) {
      compiles_.reset();
      return evaluator_->end_search();
    }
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
  }

  void take_configs(const json& parcel) {
    if (!searching_) return;
    for (const json& each : parcel) {
      best_[each["problem"]].take(each["best"][0], each["best"][1]);
      evaluator_->add(each["problem"], each["config"]);
    }
  }

  void set_up(std::size_t problem) {
    if (!searching_) return;
    evaluator_->warm_up(problem, [this] { keep_compiling(); });
    answer({{"set_up", problem}});
  }

  void compile(const std::vector<row>& variants) {
    if (compiles_) compiles_->start(variants);
  }

  void report_compiles() {
    if (!compiles_) return;
    if (std::optional<json> news = compiles_->news()) answer(std::move(*news));
  }

  /// While it waits for a set-up, its compilers go on, and all other orders wait.
  void keep_compiling() {
    while (std::optional<json> order = channel_.receive(0)) {
      if (order->contains("compile")) {
        compile(order->at("compile"));
      } else {
        deferred_.push_back(std::move(*order));
      }
    }
    report_compiles();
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
    compiles_.reset();
    evaluator_.reset();
    states_.clear();
    channel_.send({{"turned", true}});
    const auto entry =
        std::ranges::find_if(kernels_->kernels(), [&](const auto& each) { return each.schema.kernel.text() == name; });
    if (entry == kernels_->kernels().end() || version_of(*entry) != version)
      refuse("its tuner has other code or input data than the first rank's");
    // With no list, a machine's agents go round its devices.
    const std::vector<int>& listed = options_.devices.listed;
    int ordinal = 0;
    if (!listed.empty()) {
      ordinal = listed[place_ % listed.size()];
    } else if (place_ > 0) {
      ordinal = static_cast<int>(place_) % device_count(*entry);
    }
    const device_info device = known_ ? *known_ : identify_device(opener_for(*entry, options_, ordinal));
    lock_.emplace(device);
    device_.emplace(run_context{options_, kernels_->build(), store_}, *entry, device, ordinal);
    states_ = problems_on(*device_);
    evaluator_ = make_local_evaluator(*device_, states_, &*lock_);
    if (variant_compiler* compiler = device_->variants.compiler()) compiles_.emplace(*compiler);
    const machine_info machine = this_machine(compiles_ ? cache_root().string() : "");
    answer({{"device", to_wire(device)}, {"machine", to_wire(machine)}});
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
  std::size_t place_;
  std::optional<device_info> known_;
  record_store store_{""};
  std::optional<device_lock> lock_;
  std::optional<device_context> device_;
  std::deque<problem_state> states_;
  std::unique_ptr<local_evaluator> evaluator_;
  std::optional<compile_service> compiles_;  // until the search is over
  std::deque<json> deferred_;
  bool searching_ = false;
  times_to_beat best_;
};

}  // namespace warptune::detail
