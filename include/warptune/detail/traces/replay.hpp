// Replays a trace through a real pool over a simulated upstream, and finds the smallest budget that serves it.
#pragma once

#include <warptune/detail/traces/read.hpp>
#include <warptune/detail/traces/simulated_source.hpp>

namespace warptune::detail {

struct pool_model {
  bool paged = true;
  std::uint64_t lag = 64;
  std::size_t alignment = 0;  // if not 0, it takes the place of the trace's own
};

/// The highest values over a stretch of the trace.
struct timeline_point {
  std::size_t live_bytes = 0;
  std::size_t reserved_bytes = 0;
};

struct pool_outcome {
  memory::settings chosen;
  memory::statistics end;
  double fragmentation = 0;  // the mean over points of the timeline
  std::uint64_t warm_upstream_calls = 0;
  std::array<double, 3> driver_ms{};  // modelled, for each pass
  std::optional<std::size_t> smallest_budget;
  std::vector<timeline_point> timeline;

  double overhead() const {
    return end.peak_live_bytes == 0
               ? 1
               : static_cast<double>(end.peak_reserved_bytes) / static_cast<double>(end.peak_live_bytes);
  }
};

class trace_player {
 public:
  trace_player(const allocation_trace& trace, const memory::settings& chosen, pool_model model)
      : source_(new simulated_source(model.paged, model.lag)),
        streams_(trace.streams + 1),
        pool_(chosen, memory::upstream(source_)),
        blocks_(trace.blocks),
        alignment_(model.alignment) {
    for (std::size_t at = 0; at < trace.streams; ++at)
      streams_[at] = {at, at < trace.graphs.size() ? trace.graphs[at] : 0};
  }

  /// False if it is an allocation that failed.
  bool play(const trace_step& step) {
    const memory::stream_handle stream =
        simulated_source::stream(streams_[std::min<std::size_t>(step.stream, streams_.size() - 1)]);
    void*& block = blocks_[step.block];
    if (step.frees) {
      live_bytes_ -= block != nullptr ? step.bytes : 0;
      pool_.deallocate(std::exchange(block, nullptr), stream);
      return true;
    }
    try {
      block = pool_.allocate(step.bytes, stream, alignment_ != 0 ? alignment_ : step.alignment);
    } catch (const memory::out_of_memory&) {
      return false;
    }
    live_bytes_ += step.bytes;
    return true;
  }

  /// Frees what is live and destroys the graphs, so that the trace can be played again.
  void rewind(const allocation_trace& trace) {
    for (const trace_step& step : trace.steps) play({step.bytes, step.block, step.stream, true});
    source_->destroy_graphs();
    for (memory::detail::stream_identity& each : streams_) each.capture += each.capture != 0 ? UINT32_MAX : 0;
  }

  timeline_point now() const { return {live_bytes_, source_->held_bytes()}; }
  double driver_ms() const { return source_->driver_ms(); }
  memory::statistics stats() const { return pool_.stats(); }

 private:
  simulated_source* source_;
  std::vector<memory::detail::stream_identity> streams_;  // the last is the host
  memory::pool pool_;
  std::vector<void*> blocks_;
  std::size_t alignment_;
  std::size_t live_bytes_ = 0;
};

inline bool serves(const allocation_trace& trace, const memory::settings& chosen, pool_model model) {
  trace_player player(trace, chosen, model);
  return std::ranges::all_of(trace.steps, [&](const trace_step& step) { return player.play(step); });
}

/// Later passes, after freeing what the one before left live, show what a warm pool does.
inline pool_outcome replay_trace(const allocation_trace& trace, const memory::settings& chosen, pool_model model) {
  const std::size_t points = std::min<std::size_t>(trace.steps.size(), 480);
  const std::size_t stride = std::clamp<std::size_t>(trace.steps.size() / 4096, 1, 30);
  const std::size_t measured_points = (points + stride - 1) / stride;
  trace_player player(trace, chosen, model);
  pool_outcome result;
  result.chosen = chosen;
  for (std::size_t point = 0, at = 0; point < points; ++point) {
    timeline_point& most = result.timeline.emplace_back();
    for (; at < trace.steps.size() * (point + 1) / points; ++at) {
      player.play(trace.steps[at]);
      most = {std::max(most.live_bytes, player.now().live_bytes),
              std::max(most.reserved_bytes, player.now().reserved_bytes)};
    }
    // It takes a visit to every free block, so a long trace has it at fewer points, of which the last is the end.
    if ((points - 1 - point) % stride != 0) continue;
    result.end = player.stats();
    result.fragmentation += result.end.fragmentation() / static_cast<double>(measured_points);
  }
  result.driver_ms[0] = player.driver_ms();
  for (std::size_t pass = 1; pass < result.driver_ms.size(); ++pass) {
    const double before = player.driver_ms();
    player.rewind(trace);
    for (const trace_step& step : trace.steps) player.play(step);
    result.driver_ms[pass] = player.driver_ms() - before;
    if (pass == 1) result.warm_upstream_calls = player.stats().upstream_calls - result.end.upstream_calls;
  }
  return result;
}

/// A budget, in whole pages, that was seen to serve the trace where one page less failed. A budget changes where blocks
/// go, so near that edge a larger one can fail too. The answer lies above all such that were found: the budgets up to
/// the peak with no budget are tried, or for a long trace the next few and a sample of the rest.
inline std::optional<std::size_t> smallest_budget(const allocation_trace& trace, memory::strategy strategy,
                                                  pool_model model) {
  constexpr std::size_t page = simulated_source::page_bytes;
  trace_player unbounded(trace, {strategy}, model);
  if (!std::ranges::all_of(trace.steps, [&](const trace_step& step) { return unbounded.play(step); }))
    return std::nullopt;
  const memory::statistics peaks = unbounded.stats();
  std::size_t least = (peaks.peak_live_bytes + page - 1) / page;
  std::size_t enough = (peaks.peak_reserved_bytes + page - 1) / page;
  while (!serves(trace, {strategy, enough * page}, model)) {
    if (enough * page > simulated_source::capacity_bytes) return std::nullopt;
    enough += enough / 8 + 1;
  }
  while (least < enough) {
    const std::size_t middle = (least + enough) / 2;
    if (serves(trace, {strategy, middle * page}, model)) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  const std::size_t tries = std::clamp<std::size_t>(2'000'000 / trace.steps.size(), 4, 128);
  const std::size_t peak = (peaks.peak_reserved_bytes + page - 1) / page;
  for (std::size_t pages = enough + 1; pages <= std::max(peak, enough);) {
    if (!serves(trace, {strategy, pages * page}, model)) enough = pages + 1;
    if (enough * page > simulated_source::capacity_bytes) return std::nullopt;
    pages += pages < enough + tries ? 1 : 1 + 4 * (peak - enough) / tries;
  }
  return enough * page;
}

}  // namespace warptune::detail
