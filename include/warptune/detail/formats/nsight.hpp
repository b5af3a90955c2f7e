// Reads the CSV of Nsight Compute as benchmarks in a mode of their own: a profiler changes clocks and caches.
#pragma once

#include <array>

#include <warptune/detail/binary/kernel_name.hpp>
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
  std::vector<benchmark> benchmarks(reader_notes& notes) const {
    std::map<std::string, std::map<distinctions, benchmark>> namesakes;
    for (const auto& [id, launch] : table_.launches()) {
      const benchmark one = read(launch);
      const auto [found, added] =
          namesakes[one.where.key() + '\n' + one.subject].try_emplace(distinctions_of(launch, one), one);
      benchmark& kept = found->second;
      if (!added) kept.work.calls += one.work.calls;
      if (one.timed()) kept.result.samples_ms.push_back(one.result.time_ms());
      if (!one.timed()) notes.unused.count("call", "without a duration");
      for (const auto& [name, cell] : launch) {
        if (!cell.used && (!cell.unit.empty() || contains(name, "__"))) notes.unused.name("metric", name);
      }
    }
    notes.unused.count("row", "of no launch", table_.other_rows());
    std::vector<benchmark> all;
    for (auto& [key, alike] : namesakes) {
      std::array<std::set<std::string>, std::tuple_size_v<distinctions>> seen;
      for (const auto& [own, each] : alike) {
        for (std::size_t i = 0; i < own.size(); ++i) seen[i].insert(own[i]);
      }
      for (auto& [own, each] : alike) {
        for (std::size_t i = 0; i < own.size(); ++i)
          each.subject += seen[i].size() > 1 && !own[i].empty() ? " " + own[i] : "";
        settle_time(each.result);
        all.push_back(std::move(each));
      }
    }
    return all;
  }

 private:
  using names = std::initializer_list<const char*>;

  /// What else can differ between launches of one name, grid and block. A subject gets those that do.
  using distinctions = std::array<std::string, 4>;

  void settle_time(outcome& result) const {
    if (result.samples_ms.empty()) return;
    result.state = status::ok;
    result.reason.clear();
    result.measured_ms = median(result.samples_ms);
    if (table_.is_summary()) result.samples_ms.clear();
  }

  static std::string column(const nsight_launch& launch, const std::string& title) {
    const nsight_cell* cell = find(launch, {("column " + title).c_str(), title.c_str()});
    return cell != nullptr ? cell->value : "";
  }

  static distinctions distinctions_of(const nsight_launch& launch, const benchmark& read) {
    const auto sides = [&](const char* title) {
      const std::string text = column(launch, title);
      return text.starts_with('(') ? replaced(replaced(text.substr(1, text.size() - 2), " ", ""), ",", "x") : "";
    };
    return {split_signature(readable_signature(column(launch, "kernel name"))).parameters,
            fmt::format("shape={},{}", sides("grid size"), sides("block size")),
            fmt::format("shared={}", read.result.uses.dynamic_shared_bytes), "device=" + column(launch, "device")};
  }

  /// The metric by any of its names, in a unit that holds `unit`: "Memory Throughput" is both a share and a rate.
  static const nsight_cell* find(const nsight_launch& launch, names any, std::string_view unit = "") {
    for (const char* name : any) {
      for (auto [each, end] = launch.equal_range(name); each != end; ++each) {
        if (!contains(each->second.unit, unit)) continue;
        each->second.used = true;
        return &each->second;
      }
    }
    return nullptr;
  }

  double amount(const nsight_launch& launch, names any, std::string_view unit = "") const {
    const nsight_cell* cell = find(launch, any, unit);
    if (cell == nullptr) return 0;
    constexpr std::pair<const char*, double> scales[] = {{"kb", 1e3}, {"mb", 1e6}, {"kib", 0x1p10}, {"mib", 0x1p20}};
    double value = table_.number(*cell, *any.begin());
    for (const auto& [prefix, scale] : scales) value *= cell->unit.starts_with(prefix) ? scale : 1;
    return value;
  }

  /// The raw page has a column of the same name, with "(x, y, z)".
  int whole(const nsight_launch& launch, const char* metric, const char* label) const {
    const nsight_cell* cell = find(launch, {metric, label});
    return cell == nullptr || cell->value.starts_with('(')
               ? 0
               : static_cast<int>(std::min<double>(std::round(amount(launch, {metric, label})), INT32_MAX));
  }

  /// Without the launch statistics, the shape is only in a column, as "(x, y, z)".
  std::int64_t extent_of(const nsight_launch& launch, const char* metric, const char* label) const {
    const std::string text = column(launch, label);
    if (!text.starts_with('(') || !text.ends_with(')')) return whole(launch, metric, label);
    double product = 1;
    for (const std::string_view side : split(std::string_view(text).substr(1, text.size() - 2), ','))
      product *= to_number<double>(side).value_or(0);
    if (!(product >= 1 && product < 1e18)) refuse("the {} '{}' is no shape", label, printable(text));
    return static_cast<std::int64_t>(product);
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
    const signature_parts kernel = split_signature(readable_signature(column(launch, "kernel name")));
    made.subject = trimmed(fmt::format("{}{} grid={} block={}", marked_ ? kernel.name : "", kernel.arguments, made.grid,
                                       made.result.uses.block));
    if (!marked_) made.where.kernel = kernel_id(kernel.name);
    if (const nsight_cell* device = find(launch, {"device__attribute_display_name"}); device != nullptr && !marked_)
      made.where.device.name = device->value;
    if (const nsight_cell* version = find(launch, {"column cc", "cc"})) {
      const std::optional<double> number = to_number<double>(replaced(version->value, ",", "."));
      if (!(number > 0 && number < 1000))
        refuse("line {}: '{}' is no compute capability", version->line, printable(version->value));
      made.where.device.arch = static_cast<int>(std::lround(10 * *number));
    }
  }

  benchmark read(const nsight_launch& launch) const {
    benchmark made;
    if (marked_)
      std::tie(made.where, made.config, made.commit) = std::tie(marked_->where, marked_->config, marked_->commit);
    made.where.how.cache = profiled_mode;
    made.is_mean = table_.is_summary();
    if (table_.is_summary()) made.work.calls = amount(launch, {"column invocations"});
    made.result = failed(status::unstable, "the profile has no duration");
    if (const nsight_cell* time =
            find(launch, {"duration", "gpu__time_duration.sum", "gpu__time_duration.avg", "gpu__time_duration.max",
                          "gpu__time_duration.min", "gpu__time_duration"})) {
      const std::optional<double> factor = time_unit(time->unit);
      if (!factor) refuse("line {}: '{}' is no unit of time", time->line, printable(time->unit));
      if (const double duration = table_.number(*time, "the duration"); duration > 0)
        made.result = timed_outcome(duration * *factor);
    }
    made.result.uses = {
        whole(launch, "launch__registers_per_thread", "registers per thread"),
        std::llround(amount(launch, {"static shared memory per block", "launch__shared_mem_per_block_static"})),
        std::llround(amount(launch, {"dynamic shared memory per block", "launch__shared_mem_per_block_dynamic"})),
        0,
        static_cast<int>(std::min<std::int64_t>(extent_of(launch, "launch__block_size", "block size"), INT32_MAX)),
        amount(launch, {"theoretical occupancy", "sm__maximum_warps_per_active_cycle_pct"})};
    made.grid = extent_of(launch, "launch__grid_size", "grid size");
    made.peaks.sms = std::max(whole(launch, "launch__sm_count", "# sms"),
                              whole(launch, "device__attribute_multiprocessor_count", "sms"));
    made.limiter = limiter(launch);
    made.achieved = {amount(launch, {"achieved occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"}),
                     amount(launch,
                            {"memory throughput", "memory [%]", "sol memory",
                             "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", "dram throughput",
                             "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
                             "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
                            "%"),
                     amount(launch,
                            {"compute (sm) throughput", "compute (sm) [%]", "sm [%]", "sol sm",
                             "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
                            "%")};
    name(launch, made);
    return made;
  }

  nsight_table table_;
  std::optional<benchmark> marked_;
};

}  // namespace warptune::detail
