// Puts a device's learned table on record, after its configs have passed once more in a fresh worker.
#pragma once

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/tuning/decide.hpp>

namespace warptune::detail {

class table_settler {
 public:
  table_settler(device_context& on, std::deque<problem_state>& problems, evaluator& measuring)
      : on_(&on), problems_(&problems), evaluator_(&measuring) {}

  /// Nothing if the device's table simply lists its sizes. A config that fails is recorded, and the table made anew.
  std::optional<learned_table> run(const std::vector<row>& fallbacks, std::set<std::string>& notes) {
    emitted_kernel kernel = on_->entry.for_header();
    kernel.schema.problems = on_->entry.wanted;
    for (const row& each : fallbacks) kernel.schema.fallbacks.push_back(on_->entry.kernel.to_fields(each));
    emit_options options;
    options.table = on_->options.header.table;
    options.table.cache = on_->cache();
    options.table.allow_simulated = options.table.reweighs = true;
    while (true) {
      std::vector<device_table> devices = table_for(on_->store.records(), kernel, options).devices;
      const auto own = std::ranges::find_if(devices, [this](const device_table& each) {
        return each.device.name == on_->device.name && each.device.arch == on_->device.arch;
      });
      if (own == devices.end() || !own->learned) return std::nullopt;
      learned_table& table = *own->learned;
      if (own->on_record) return table;
      if (on_->entry.is_table &&
          !std::ranges::all_of(table.members, [&](table_member& each) { return confirm(each, notes); }))
        continue;
      on_->store.append(table);
      return table;
    }
  }

 private:
  /// Times the config beside the default config and the baselines, at the sizes that are typical of it.
  bool confirm(table_member& member, std::set<std::string>& notes) {
    const kernel_view& kernel = on_->entry.kernel;
    const row config = kernel.to_row(member.at_typical.config).value();
    const auto work =
        std::ranges::find(*problems_, member.typical, [](const problem_state& each) { return each.problem().sizes; });
    if (work == problems_->end() || interrupt_watch::interrupted()) return true;
    const std::optional<decision> made = decider(*work, {}, *evaluator_).beside_default(config, notes);
    if (!made && !failed_.emplace(work->index(), config).second) {
      throw error(fmt::format("{}: {} fails when it is confirmed: {}", work->title(),
                              fields_text(member.at_typical.config), work->known().at(config).reason),
                  exit_status::check_failed);
    }
    if (!made) return false;
    const contender& timed = *std::ranges::find(made->contenders, kernel.to_fields(config), &contender::config);
    std::tie(member.at_typical.time_ms, member.at_typical.speedup, member.baseline) =
        std::tie(timed.time_ms, timed.speedup, made->baselines.front());
    return true;
  }

  device_context* on_;
  std::deque<problem_state>* problems_;
  evaluator* evaluator_;
  std::set<std::pair<std::size_t, row>> failed_;  // with their problems
};

}  // namespace warptune::detail
