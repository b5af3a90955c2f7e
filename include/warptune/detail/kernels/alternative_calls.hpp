// Makes a description's call, shape, set-ups and scratch sizes follow the alternative of each config.
#pragma once

#include <warptune/detail/kernels/alternative_needs.hpp>

namespace warptune::detail {

/// Launches a `__global__` function through its host stub, as a host function would.
inline bound_call as_host_function(const description& alternative, size_row sizes) {
  struct launch_state {
    const backend_traits* traits;
    shape size;
    int error_code = 0;
  };
  return [&alternative, sizes = std::move(sizes)](const frame& now) {
    launch_state state{.traits = alternative.traits, .size = alternative.shape_for(now.config, sizes.data())};
    frame own = now;
    own.launcher = &state;
    own.launch = [](const frame& launched, void** arguments) {
      auto& held = *static_cast<launch_state*>(launched.launcher);
      held.error_code = held.traits->launch_stub(launched.function, held.size, launched.stream, arguments);
    };
    alternative.call(own);
    return state.error_code;
  };
}

class alternative_joiner {
 public:
  alternative_joiner(description& problem, const kernel_view& kernel)
      : problem_(&problem),
        parts_{.first = problem.alternatives.data(), .number_offset = problem.alternative_offset},
        needs_(needs_of_alternatives(problem, kernel)) {}

  void run() && {
    problem_->traits = problem_->alternatives.front().traits;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      description& each = problem_->alternatives[i];
      for (const std::string_view type : needs_[i].config_types) each.config_types.push_back(type.data());
      problem_->valid_sizes = std::max(problem_->valid_sizes, each.valid_sizes);
    }
    join_calls();
    join_arguments();
    confine_set_ups();
    confine_scratch();
  }

 private:
  /// It stays right when the description moves.
  struct part_list {
    const description* first;
    std::size_t number_offset;

    std::size_t number_of(const void* config) const { return static_cast<const std::uint8_t*>(config)[number_offset]; }
    const description& of(const void* config) const { return first[number_of(config)]; }
  };

  void join_calls() {
    const std::vector<description>& all = problem_->alternatives;
    const bool all_launch =
        std::ranges::all_of(all, [](const description& each) { return static_cast<bool>(each.shape_for); });
    const auto calls = std::make_shared<std::vector<bound_call>>();
    for (const description& each : all) {
      if (each.shape_for && !all_launch) {
        calls->push_back(as_host_function(each, size_values(*problem_)));
      } else {
        calls->emplace_back([&each](const frame& now) { return each.call(now); });
      }
    }
    const auto call = [parts = parts_, calls](const frame& now) { return (*calls)[parts.number_of(now.config)](now); };
    problem_->call = call;
    if (std::ranges::any_of(all, [](const description& each) { return static_cast<bool>(each.prepare); })) {
      problem_->prepare = [parts = parts_, call](const frame& now) {
        const description& own = parts.of(now.config);
        return own.prepare ? own.prepare(now) : bound_call(call);
      };
    }
    if (!all_launch) return;
    problem_->shape_has_state = true;  // no one function gives the shape
    problem_->shape_for = [parts = parts_](const void* config, const std::int64_t* sizes) {
      return parts.of(config).shape_for(config, sizes);
    };
  }

  /// Set-ups are numbered within their alternative, so that no other's edit changes its arguments.
  void join_arguments() {
    auto join = [parts = parts_, needs = needs_, inputs = problem_->set_up_inputs,
                 noted = std::exchange(problem_->arguments, decltype(description::arguments)())](argument_parts& all,
                                                                                                 const void* config) {
      const std::set<std::size_t>& set_ups = needs[parts.number_of(config)].set_ups;
      for (const std::size_t each : set_ups) noted[inputs[each].noted_at](all, config);
      parts.of(config).arguments.front()(all, config);
      for (argument_part& each : all) {
        if (each.is == argument_part::kind::set_up)
          each.integer = std::distance(set_ups.begin(), set_ups.find(static_cast<std::size_t>(each.integer)));
      }
    };
    problem_->arguments.emplace_back(std::move(join));
  }

  /// Whether each alternative has `index` among its `needs`.
  std::vector<bool> users_of(std::set<std::size_t> reached_needs::* needs, std::size_t index) const {
    std::vector<bool> users;
    users.reserve(needs_.size());
    for (const reached_needs& each : needs_) users.push_back((each.*needs).contains(index));
    return users;
  }

  void confine_set_ups() {
    for (std::size_t i = 0; i < problem_->set_ups.size(); ++i) {
      auto& set_up = problem_->set_ups[i];
      set_up = [parts = parts_, users = users_of(&reached_needs::set_ups, i), own = std::move(set_up)](
                   const frame& now) { return users[parts.number_of(now.config)] ? own(now) : set_up_result{}; };
    }
  }

  /// Scratch that is sized by a config is empty for the alternatives that do not use it.
  void confine_scratch() {
    for (std::size_t i = 0; i < problem_->buffers.size(); ++i) {
      auto& count_for = problem_->buffers[i].count_for;
      if (!count_for) continue;
      count_for = [parts = parts_, users = users_of(&reached_needs::buffers, i), own = std::move(count_for)](
                      const void* config) { return users[parts.number_of(config)] ? own(config) : 0; };
    }
  }

  description* problem_;
  part_list parts_;
  std::vector<reached_needs> needs_;
};

}  // namespace warptune::detail
