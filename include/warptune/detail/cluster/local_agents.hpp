// Starts an agent for each of a machine's devices, and sorts agents by the kind of device that they have.
#pragma once

#include <warptune/detail/cluster/agent.hpp>
#include <warptune/detail/cluster/remote_evaluator.hpp>

namespace warptune::detail {

/// Forked agents, which end with this object.
class local_agents {
 public:
  /// `first` is the device of the first ordinal, if that is known already.
  local_agents(const catalogue& kernels, run_options options, const std::vector<int>& ordinals,
               const std::optional<device_info>& first) {
    options.devices.listed = ordinals;
    for (std::size_t i = 0; i < ordinals.size(); ++i) {
      auto [ours, theirs] = connected_sockets();
      links.push_back({fmt::format("the worker for device {}", ordinals[i]), line_channel(std::move(ours))});
      children_.push_back(fork_bound_child());
      if (children_.back() != 0) continue;
      links.clear();
      agent(line_channel(std::move(theirs)), kernels, options, i, i == 0 ? first : std::nullopt).serve();
      ::_exit(0);
    }
  }
  local_agents(const local_agents&) = delete;
  local_agents& operator=(const local_agents&) = delete;

  ~local_agents() {
    links.clear();
    for (const pid_t each : children_) wait_or_kill(each);
  }

  std::vector<agent_link> links;

 private:
  std::vector<pid_t> children_;
};

struct device_group {
  device_info device;
  agent_list agents;
};

/// Asks each agent which device it has for the kernel. With `optional`, one that has none is only left out.
/// The agents of a machine get `jobs` compilers in all, or with 0 one for each core.
inline std::vector<device_group> group_by_device(std::vector<agent_link>& links, const kernel_entry& entry,
                                                 std::size_t jobs, bool optional) {
  for (const agent_link& each : links)
    each.channel.send({{"kernel", entry.schema.kernel.text()}, {"code", version_of(entry)}});
  std::vector<device_group> groups;
  std::vector<std::string> absences;
  for (agent_link& each : links) {
    each.search = {};
    each.compiles = {};
    std::optional<json> answer = each.channel.receive(-1);
    while (answer && !answer->contains("turned")) answer = each.channel.receive(-1);
    if (answer) answer = each.channel.receive(-1);
    try {
      if (!answer) throw error(each.name + " is lost", exit_status::no_device);
      throw_if_error(*answer, each.name + ": ");
    } catch (const error& failure) {
      if (failure.status() != exit_status::no_device || !optional) throw;
      absences.emplace_back(failure.what());
      continue;
    }
    each.account = {};
    each.machine = machine_from_wire(answer->at("machine"));
    const device_info device = device_from_wire(answer->at("device"));
    const auto same = std::ranges::find_if(groups, [&](const device_group& group) {
      return std::tie(group.device.name, group.device.arch, group.device.simulated) ==
             std::tie(device.name, device.arch, device.simulated);
    });
    (same != groups.end() ? *same : groups.emplace_back(device_group{device, {}})).agents.push_back(&each);
  }
  if (groups.empty()) throw error(absences.front(), exit_status::no_device);
  for (const std::string& each : absences) warn(each + ", so it is left out");
  std::vector<agent_list> kinds;
  kinds.reserve(groups.size());
  for (const device_group& each : groups) kinds.push_back(each.agents);
  share_cores(kinds, jobs);
  return groups;
}

}  // namespace warptune::detail
