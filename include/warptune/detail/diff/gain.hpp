// How much faster one config is than another, from the best evidence at hand, and which evidence that is.
#pragma once

#include <warptune/detail/diff/device_results.hpp>
#include <warptune/detail/diff/given_config.hpp>

namespace warptune::detail {

/// The best comes first. The last two compare different runs, so they are no measured gain of the config.
enum class gain_basis : std::uint8_t {
  confirming_run,
  measurements,
  row_speedup,
  speedups_across_runs,
  times_across_runs
};

inline constexpr std::array<std::string_view, 5> gain_basis_names = {"confirming_run", "measurements", "row_speedup",
                                                                     "speedups_across_runs", "times_across_runs"};

struct gain_at_sizes {
  size_row sizes = {};
  gain_basis basis = gain_basis::times_across_runs;
  double before_ms = 0;
  double after_ms = 0;
  double speedup = 1;
  bool is_of_earlier_code = false;
  bool is_simulated = false;
};

/// At the tuned sizes of a change that have the best basis.
struct config_gain {
  std::vector<gain_at_sizes> points;

  gain_basis basis() const { return points.front().basis; }
  bool is_measured() const { return basis() < gain_basis::speedups_across_runs; }
  bool is_of_earlier_code() const { return std::ranges::any_of(points, &gain_at_sizes::is_of_earlier_code); }
  bool is_simulated() const { return std::ranges::any_of(points, &gain_at_sizes::is_simulated); }

  /// The geometric mean.
  double speedup() const {
    double sum = 0;
    for (const gain_at_sizes& each : points) sum += std::log(each.speedup);
    return std::exp(sum / static_cast<double>(points.size()));
  }
};

class gain_finder {
 public:
  /// Both sides have the kernel.
  gain_finder(const device_sides& sides, const given_config& before, const given_config& after)
      : sides_(&sides), before_(&before), after_(&after) {}

  std::optional<config_gain> over(const std::vector<size_row>& tuned) const {
    std::vector<gain_at_sizes> points;
    for (const size_row& sizes : tuned) {
      std::optional<gain_at_sizes> found = from_records(sizes);
      if (!found) found = from_rows(sizes);
      if (!found) continue;
      found->sizes = sizes;
      points.push_back(std::move(*found));
    }
    if (points.empty()) return std::nullopt;
    const gain_basis best = std::ranges::min(points, {}, &gain_at_sizes::basis).basis;
    std::erase_if(points, [&](const gain_at_sizes& each) { return each.basis != best; });
    return config_gain{std::move(points)};
  }

 private:
  /// Null if it is the heuristic's, and that is not on record.
  const fields* values_at(const kernel_version& side, const given_config& config, const size_row& sizes) const {
    if (!config.is_heuristics() && config.beaten.empty()) return &config.values;
    const fields* known = known_config(side.table, sides_->device, sizes);
    return known != nullptr || config.is_heuristics() ? known : &config.values;
  }

  /// Times with the present code come before a better kind of run with earlier code.
  std::optional<gain_at_sizes> from_records(const size_row& sizes) const {
    const fields* old_values = values_at(*sides_->before, *before_, sizes);
    const fields* new_values = values_at(*sides_->after, *after_, sizes);
    if (old_values == nullptr || new_values == nullptr) return std::nullopt;
    std::vector<gain_at_sizes> found;
    const auto note = [&](gain_basis basis, const context& where, double before_ms, double after_ms) {
      if (before_ms <= 0 || after_ms <= 0) return;
      const kernel_version& latest = sides_->after->records != nullptr ? *sides_->after : *sides_->before;
      found.push_back({.basis = basis,
                       .before_ms = before_ms,
                       .after_ms = after_ms,
                       .speedup = before_ms / after_ms,
                       .is_of_earlier_code = where.code_hash != latest.table.schema.code_hash,
                       .is_simulated = where.source == origin::simulated});
    };
    for (const device_results* results : {&sides_->new_results, &sides_->old_results}) {
      for (const decision* each : results->at(sizes).decisions) {
        const contender* before = find_config(each->contenders, *old_values);
        const contender* after = find_config(each->contenders, *new_values);
        if (before != nullptr && after != nullptr)
          note(gain_basis::confirming_run, each->where, before->time_ms, after->time_ms);
      }
      for (const run_results& run : results->at(sizes).runs)
        note(gain_basis::measurements, run.front()->where, time_in(run, *old_values), time_in(run, *new_values));
    }
    if (found.empty()) return std::nullopt;
    return std::ranges::min(found, {}, &gain_at_sizes::is_of_earlier_code);
  }

  static double time_in(const run_results& run, const fields& config) {
    const measurement* found = find_config(run, config);
    return found != nullptr && found->result.state == status::ok ? found->result.time_ms() : 0;
  }

  /// The device's own timed row of this config at these sizes, or null.
  const table_entry* row_of(const kernel_table& table, const fields& config, const size_row& sizes) const {
    const device_table* own = own_table(table, sides_->device);
    if (own == nullptr || own->estimated) return nullptr;
    const auto found = std::ranges::find_if(own->entries, [&](const table_entry& each) {
      return each.sizes == sizes && each.chosen.time_ms > 0 &&
             is_same_config(table.configs[each.config].values, config);
    });
    return found != own->entries.end() ? &*found : nullptr;
  }

  static bool was_timed_against(const table_entry* entry, const kernel_table& table, const given_config& config) {
    if (entry == nullptr || entry->baseline.time_ms <= 0) return false;
    if (entry->baseline.name == heuristic_title)
      return has_heuristic(table) && heuristic_of(table).key() == config.key();
    return entry->baseline.name == "the default config" && is_same_config(table.schema.default_config, config.values);
  }

  std::optional<gain_at_sizes> from_rows(const size_row& sizes) const {
    const kernel_table& old_table = sides_->before->table;
    const kernel_table& new_table = sides_->after->table;
    const table_entry* before = row_of(old_table, before_->values, sizes);
    const table_entry* after = row_of(new_table, after_->values, sizes);
    // A row that was carried over a change of the default config was timed against the old default.
    const given_config default_config{.values = new_table.schema.default_config};
    const bool has_same_default = is_same_config(old_table.schema.default_config, default_config.values);
    gain_at_sizes made{.basis = gain_basis::row_speedup};
    if (has_same_default && was_timed_against(after, new_table, *before_)) {
      made.before_ms = after->baseline.time_ms;
      made.after_ms = after->chosen.time_ms;
      made.is_of_earlier_code = state_of(*after) != freshness::current;
    } else if (has_same_default && was_timed_against(before, old_table, *after_)) {
      made.before_ms = before->chosen.time_ms;
      made.after_ms = before->baseline.time_ms;
      made.is_of_earlier_code = true;
    } else if (before != nullptr && after != nullptr) {
      made.basis = gain_basis::times_across_runs;
      made.before_ms = before->chosen.time_ms;
      made.after_ms = after->chosen.time_ms;
    } else {
      return std::nullopt;
    }
    made.speedup = made.before_ms / made.after_ms;
    // The default config's two times show how much of the difference is that of the runs.
    if (made.basis == gain_basis::times_across_runs && was_timed_against(before, old_table, default_config) &&
        was_timed_against(after, new_table, default_config)) {
      made.basis = gain_basis::speedups_across_runs;
      made.speedup *= after->baseline.time_ms / before->baseline.time_ms;
    }
    made.is_simulated = has_mark(after != nullptr ? *after : *before, name_of(origin::simulated));
    return made;
  }

  const device_sides* sides_;
  const given_config* before_;
  const given_config* after_;
};

}  // namespace warptune::detail
