// Reads the CSV of Nsight Compute as benchmarks in a mode of their own: a profiler changes clocks and caches.
#pragma once

#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/formats/nsight_table.hpp>
#include <warptune/detail/formats/profile_marker.hpp>

namespace warptune::detail {

class nsight_csv {
 public:
  explicit nsight_csv(std::string_view text) : table_(text) {
    const std::size_t at = text.find(profile_marker);
    if (at == std::string_view::npos) return;
    if (text.find(profile_marker, at + 1) != std::string_view::npos)
      refuse("it holds several profiles; import one at a time");
    const std::string_view rest = text.substr(at + profile_marker.size());
    marked_ = decode_benchmark(parse_json(rest.substr(0, rest.find('\n'))));
  }

  /// Launches of one kernel in one shape are the samples of one benchmark.
  std::vector<benchmark> benchmarks() const {
    std::map<std::string, benchmark> shapes;
    for (const auto& [id, launch] : table_.launches()) {
      const benchmark one = read(launch);
      benchmark& kept = shapes.try_emplace(one.where.key() + '\n' + one.subject, one).first->second;
      if (one.timed()) kept.result.samples_ms.push_back(one.result.time_ms);
      ++kept.work.calls;
    }
    std::vector<benchmark> all;
    for (auto& [key, each] : shapes) {
      if (each.timed()) each.result.time_ms = median(each.result.samples_ms);
      all.push_back(std::move(each));
    }
    return all;
  }

 private:
  using names = std::initializer_list<const char*>;

  /// The metric by any of its names, in a unit that holds `unit`: "Memory Throughput" is both a share and a rate.
  static const nsight_cell* find(const nsight_launch& launch, names any, std::string_view unit = "") {
    for (const char* name : any) {
      for (auto [each, end] = launch.equal_range(name); each != end; ++each) {
        if (contains(each->second.unit, unit)) return &each->second;
      }
    }
    return nullptr;
  }

  double amount(const nsight_launch& launch, names any, std::string_view unit = "") const {
    const nsight_cell* cell = find(launch, any, unit);
    if (cell == nullptr) return 0;
    const double scale = cell->unit.starts_with("kbyte") ? 1e3 : cell->unit.starts_with("mbyte") ? 1e6 : 1;
    return scale * table_.number(*cell, *any.begin());
  }

  /// The raw page has a column of the same name, with "(x, y, z)".
  int whole(const nsight_launch& launch, const char* metric, const char* label) const {
    const nsight_cell* cell = find(launch, {metric, label});
    return cell == nullptr || cell->value.starts_with('(')
               ? 0
               : static_cast<int>(std::min<double>(std::round(amount(launch, {metric, label})), INT32_MAX));
  }

  std::string limiter(const nsight_launch& launch) const {
    std::map<double, std::vector<std::string>> limits;
    for (const auto& [name, label, metric] :
         {std::tuple{"warps", "block limit warps", "launch__occupancy_limit_warps"},
          {"registers", "block limit registers", "launch__occupancy_limit_registers"},
          {"shared_memory", "block limit shared mem", "launch__occupancy_limit_shared_mem"},
          {"blocks", "block limit sm", "launch__occupancy_limit_blocks"},
          {"barriers", "block limit barriers", "launch__occupancy_limit_barriers"}}) {
      if (find(launch, {label, metric}) != nullptr) limits[amount(launch, {label, metric})].emplace_back(name);
    }
    return limits.empty() ? "" : joined(limits.begin()->second, ", ");
  }

  void name(const nsight_launch& launch, benchmark& made) const {
    std::string whole_name = find(launch, {"column kernel name", "kernel name"})->value;
    if (whole_name.starts_with("void ")) whole_name.erase(0, 5);
    const std::size_t end =
        std::min(whole_name.find_first_of("<(", whole_name.starts_with('<') ? 1 : 0), whole_name.size());
    const std::size_t close = whole_name.rfind(">(");
    const std::string templated =
        close != std::string::npos && close > end ? whole_name.substr(end, close + 1 - end) + " " : "";
    made.subject = fmt::format("{}grid={} block={}", templated, made.grid, made.result.uses.block);
    if (marked_) made.subject = whole_name.substr(0, end) + (templated.empty() ? " " : "") + made.subject;
    if (!marked_) made.where.kernel = whole_name.substr(0, end);
    if (const nsight_cell* device = find(launch, {"device__attribute_display_name"}); device != nullptr && !marked_)
      made.where.device.name = device->value;
    if (const nsight_cell* version = find(launch, {"column cc", "cc"}))
      made.where.device.arch =
          static_cast<int>(std::lround(10 * to_number<double>(replaced(version->value, ",", ".")).value_or(0)));
  }

  benchmark read(const nsight_launch& launch) const {
    benchmark made;
    if (marked_)
      std::tie(made.where, made.config, made.commit) = std::tie(marked_->where, marked_->config, marked_->commit);
    made.where.cache = profiled_mode;
    made.work.calls = 0;
    made.result = failed(status::unstable, "the profile has no duration");
    if (const nsight_cell* time = find(launch, {"duration", "gpu__time_duration.sum"})) {
      const std::optional<double> factor = time_unit(replaced(time->unit, "second", "s"));
      if (!factor) refuse("line {}: '{}' is no unit of time", time->line, printable(time->unit));
      made.result = timed_outcome(table_.number(*time, "the duration") * *factor);
    }
    made.result.uses = {
        whole(launch, "launch__registers_per_thread", "registers per thread"),
        std::llround(amount(launch, {"static shared memory per block", "launch__shared_mem_per_block_static"})),
        std::llround(amount(launch, {"dynamic shared memory per block", "launch__shared_mem_per_block_dynamic"})),
        0,
        whole(launch, "launch__block_size", "block size"),
        amount(launch, {"theoretical occupancy", "sm__maximum_warps_per_active_cycle_pct"})};
    made.grid = whole(launch, "launch__grid_size", "grid size");
    made.peaks.sms = whole(launch, "launch__sm_count", "# sms");
    made.limiter = limiter(launch);
    made.achieved = {
        amount(launch, {"achieved occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"}),
        amount(launch,
               {"memory throughput", "memory [%]", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
               "%"),
        amount(launch,
               {"compute (sm) throughput", "compute (sm) [%]", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
               "%")};
    name(launch, made);
    return made;
  }

  nsight_table table_;
  std::optional<benchmark> marked_;
};

}  // namespace warptune::detail
