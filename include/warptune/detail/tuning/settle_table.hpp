// Puts a device's learned table on record, after its configs have passed once more in a fresh worker.
#pragma once

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/tuning/decide.hpp>
#include <warptune/detail/tuning/fault_review.hpp>

namespace warptune::detail {

class table_settler {
 public:
  table_settler(device_context& on, std::deque<problem_state>& problems, evaluator& measuring,
                const fault_review& faults)
      : on_(&on),
        problems_(&problems),
        evaluator_(&measuring),
        faults_(&faults),
        table_options_(&on.options.header.table) {}

  /// Nothing if the device's table simply lists its sizes, or is still that of older code. A config that fails is
  /// recorded, and the table made anew. `measured` says whether this run has added results.
  std::optional<learned_table> run(const std::vector<row>& fallbacks, bool measured, std::set<std::string>& notes) {
    const learned_table* recorded = latest_table(on_->store.records().tables, problems_->front().where());
    if (!many() && table_options_->most_configs == 0 && recorded == nullptr) return std::nullopt;
    const bool was_searched = recorded != nullptr && recorded->tuning.one_search;
    const emitted_kernel kernel = kernel_with(fallbacks);
    while (true) {
      std::vector<device_table> devices = table_for(on_->store.records(), kernel, options()).devices;
      const auto own = std::ranges::find_if(devices, [this](const device_table& each) {
        return each.device.name == on_->device.name && each.device.arch == on_->device.arch;
      });
      if (own == devices.end()) return std::nullopt;
      if (!own->learned && was_searched && measured) {
        notes.insert(
            fmt::format("the table of {} was searched with other code or data, so the header lists only the sizes "
                        "that are tuned now; for a new table, tune with its sizes again",
                        kernel.schema.kernel));
      }
      if (!own->learned || own->learned->where.code_hash != kernel.schema.code_hash) return std::nullopt;
      learned_table& table = *own->learned;
      const std::ptrdiff_t before = std::ranges::count(table.members, true, &table_member::confirmed);
      if (!confirm(table, notes)) continue;
      if (!own->on_record || std::ranges::count(table.members, true, &table_member::confirmed) > before)
        on_->store.append(table);
      return table;
    }
  }

 private:
  bool many() const { return problems_->size() > few_sizes; }

  /// Many sizes from the command line say what matters, in place of the declared ones. A few only add to those.
  emitted_kernel kernel_with(const std::vector<row>& fallbacks) const {
    emitted_kernel kernel = on_->entry.for_header();
    std::vector<schema_problem>& problems = kernel.schema.problems;
    for (schema_problem& each : problems) each.weight = many() ? 0 : each.weight;
    problems.insert(problems.begin(), on_->entry.wanted.begin(), on_->entry.wanted.end());
    for (const row& each : fallbacks) kernel.schema.fallbacks.push_back(on_->entry.kernel.to_fields(each));
    return kernel;
  }

  emit_options options() const {
    emit_options made;
    made.table = *table_options_;
    made.table.cache = on_->cache();
    made.table.allow_simulated = true;
    made.table.proposed = true;
    made.table.reopened = faults_->reopened();
    made.table.reweighs = many();
    made.table.tuning = {on_->entry.is_table, on_->options.least_occupancy};
    return made;
  }

  /// Of this run's problems that the member serves and may run at, the nearest to its typical size. Null if there is
  /// none.
  problem_state* problem_for(const learned_table& table, const table_member& member, const row& config) const {
    const log_row logs = log_sizes(member.typical);
    std::multimap<double, problem_state*> ranked;
    for (problem_state& each : *problems_) {
      const size_row& sizes = each.problem().sizes;
      if (sizes != member.typical && &table.members[table.member_for(sizes)] != &member) continue;
      const auto tried = each.known().find(config);
      if (tried != each.known().end() ? tried->second.timed() : !each.known().empty())
        ranked.emplace(distance_between(logs, log_sizes(sizes)), &each);
    }
    const auto found = std::ranges::find_if(ranked, [&](const auto& each) {
      return valid_at(each.second->described(), on_->entry.kernel.config_bytes(config.data()).data());
    });
    return found != ranked.end() ? found->second : nullptr;
  }

  /// Times each config beside the default config and the baselines. False if one fails.
  bool confirm(learned_table& table, std::set<std::string>& notes) {
    const kernel_view& kernel = on_->entry.kernel;
    for (table_member& member : table.members) {
      if (!table.awaits_confirming(member) || interrupt_watch::interrupted()) continue;
      const row config = kernel.to_row(member.at_typical.config).value();
      problem_state* work = problem_for(table, member, config);
      member.confirmed = work != nullptr;
      if (work == nullptr) continue;
      const std::optional<decision> made = decider(*work, {}, *evaluator_, on_->store).beside_default(config, notes);
      if (!made) return false;
      if (work->problem().sizes != member.typical) continue;
      const contender& timed = *std::ranges::find(made->contenders, kernel.to_fields(config), &contender::config);
      std::tie(member.at_typical.time_ms, member.at_typical.speedup, member.baseline) =
          std::tie(timed.time_ms, timed.speedup, made->baselines.front());
    }
    return true;
  }

  device_context* on_;
  std::deque<problem_state>* problems_;
  evaluator* evaluator_;
  const fault_review* faults_;
  const table_options* table_options_;
};

}  // namespace warptune::detail
