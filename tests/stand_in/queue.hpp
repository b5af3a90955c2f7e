// Streams, events and the two clocks. Work runs as late, and as far out of order, as a GPU would be allowed to run it.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include "graph.hpp"
#include "memory.hpp"

namespace stand_in {

struct operation {
  std::uint64_t issued_ns = 0;
  timed_work work;
  std::vector<std::shared_ptr<operation>> after;
  std::optional<std::uint64_t> ended_ns;
  bool needed = false;
};

}  // namespace stand_in

// The runtime's headers leave these incomplete.
struct CUevent_st {
  std::shared_ptr<stand_in::operation> recorded;
  bool timed = true;
  int vain_queries = 0;
  stand_in::capture_point captured = {};
  int device = 0;
};

struct CUstream_st {
  unsigned long long id = 0;
  bool blocking = true;  // it keeps its order with the legacy default stream
  bool destroyed = false;
  std::shared_ptr<stand_in::operation> last;
  std::uint64_t last_event_ns = 0;
  stand_in::capture_point captured;
  int device = any_device;
  cudaAccessPolicyWindow window = {};
  std::shared_ptr<stand_in::operation> last_kernel = {};

  static constexpr int any_device = -1;  // of a default stream
};

namespace stand_in {

/// What calls take of the host's time, in nanoseconds, as on an H100.
struct host_cost {
  static constexpr std::uint64_t launch = 4298;
  static constexpr std::uint64_t timed_event = 979;
  static constexpr std::uint64_t untimed_event = 201;
  static constexpr std::uint64_t wait_for_event = 186;
  static constexpr std::uint64_t free_async = 775;     // with its allocation, from a pool that has the memory
  static constexpr std::uint64_t elapsed_time = 1200;  // a little more than recording the event, to be safe
  static constexpr std::uint64_t wake_up = 3800;       // from the end of the device's work until a wait returns
  static constexpr std::uint64_t pool_piece = 41'000;  // to map or to release one
};

/// Nothing runs until the host waits, and then only what that wait depends on. A wait for everything starts with the
/// newest work, so whatever is not ordered happens backwards. WARPTUNE_STAND_IN_ORDER=early takes the other extreme:
/// work that nothing holds back overtakes the older work that the host waits for, and runs beside it. All other work
/// shares one timeline. The host's clock advances by the cost of each call, and the device's by a model of the
/// work.
class work_queue {
 public:
  static constexpr std::uint64_t empty_span_ns = 1300;  // between two events with nothing between them, as on an H100

  /// A destroyed stream's handle is used again at once.
  CUstream_st* create_stream(bool blocking) {
    auto made = std::ranges::find(streams_, true, &CUstream_st::destroyed);
    CUstream_st& stream = made != streams_.end() ? *made : streams_.emplace_back();
    stream = {++last_id_, blocking, false, nullptr, 0, {}};
    return &stream;
  }

  /// Null if there is no such stream.
  CUstream_st* find_stream(cudaStream_t handle) {
    thread_local CUstream_st* per_thread = nullptr;
    if (handle == nullptr || handle == cudaStreamLegacy) return &legacy_;
    if (handle == cudaStreamPerThread) return per_thread = per_thread != nullptr ? per_thread : create_stream(true);
    const auto found = std::ranges::find_if(streams_, [&](const CUstream_st& each) { return &each == handle; });
    return found != streams_.end() && !found->destroyed ? handle : nullptr;
  }

  /// `captured` is what a graph would say of the work.
  cudaError_t enqueue(cudaStream_t handle, timed_work work, const node_facts& captured = {},
                      std::shared_ptr<operation> awaited = nullptr, std::uint64_t cost_ns = host_cost::launch) {
    CUstream_st* stream = find_stream(handle);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    if (const capture_point* other = implicit_capture(*stream)) return other->spoil(cudaErrorStreamCaptureImplicit);
    if (capture_point& point = stream->captured) {
      if (point.in->invalidated) return cudaErrorStreamCaptureInvalidated;
      std::vector<graph::node>& nodes = point.in->made->nodes;
      nodes.push_back({std::move(work), std::exchange(point.last_nodes, {nodes.size()}), captured});
      return cudaSuccess;
    }
    host_ns_ += cost_ns;
    std::vector after = ahead_of(*stream);
    after.push_back(std::move(awaited));
    stream->last = queue_.emplace_back(
        std::make_shared<operation>(operation{host_ns_, std::move(work), std::move(after), std::nullopt}));
    return cudaSuccess;
  }

  /// Queues each node, as far out of order as the graph allows. Its user objects live until all have run.
  cudaError_t launch(cudaStream_t handle, const graph& launched) {
    CUstream_st* stream = find_stream(handle);
    if (stream != nullptr && stream->captured) unsupported("a graph in a graph");
    if (const cudaError_t code = enqueue(handle, std::identity()); code != cudaSuccess) return code;
    std::vector<std::shared_ptr<operation>> nodes(launched.nodes.size());
    for (const std::size_t index : launched.most_backward_order()) {
      nodes[index] = queue_.emplace_back(
          std::make_shared<operation>(operation{host_ns_, launched.nodes[index].run, {stream->last}, std::nullopt}));
      for (const std::size_t before : launched.nodes[index].after) nodes[index]->after.push_back(nodes[before]);
    }
    enqueue(handle, [kept = launched.user_objects](std::uint64_t now) { return now; });
    stream->last->after.insert(stream->last->after.end(), nodes.begin(), nodes.end());
    return cudaSuccess;
  }

  /// The capture of a blocking stream, which work on the legacy stream would have to join.
  const capture_point* implicit_capture(const CUstream_st& stream) const {
    const auto found = std::ranges::find_if(streams_, [](const auto& each) { return each.blocking && each.captured; });
    return &stream == &legacy_ && found != streams_.end() ? &found->captured : nullptr;
  }

  /// For calls that may wait for the device. They spoil every capture, unless it or the thread is relaxed.
  cudaError_t refuse_in_capture(bool even_if_relaxed = false) const {
    cudaError_t code = cudaSuccess;
    for (const CUstream_st& each : streams_) {
      if (each.captured && (even_if_relaxed || (capture_mode != cudaStreamCaptureModeRelaxed &&
                                                each.captured.in->mode != cudaStreamCaptureModeRelaxed)))
        code = each.captured.spoil(cudaErrorStreamCaptureUnsupported);
    }
    return code;
  }

  /// What new work on the stream would have to wait for.
  std::vector<std::shared_ptr<operation>> ahead_of(const CUstream_st& stream) const {
    std::vector all = {stream.last, stream.blocking ? legacy_.last : nullptr};
    for (const CUstream_st& each : streams_) {
      if (&stream == &legacy_ && each.blocking) all.push_back(each.last);
    }
    return all;
  }

  cudaError_t wait_for(const std::vector<std::shared_ptr<operation>>& wanted) {
    const auto need = [](const std::vector<std::shared_ptr<operation>>& all) {
      for (const auto& each : all) {
        if (each) each->needed = true;
      }
    };
    need(wanted);
    for (auto each = queue_.rbegin(); each != queue_.rend(); ++each) {
      if ((*each)->needed) need((*each)->after);
    }
    try {
      if (early_) run_unordered_work();
      for (const auto& each : queue_) {
        if (each->needed && !each->ended_ns) device_ns_ = run(*each, device_ns_);
      }
    } catch (const fault& failure) {
      sticky_ = failure.code;
      for (const auto& each : queue_) each->after.clear();
      queue_.clear();
    }
    std::erase_if(queue_, [](const auto& each) { return each->ended_ns.has_value(); });
    host_ns_ = std::max({host_ns_, device_ns_, last_end(wanted)});
    return sticky_;
  }

  cudaError_t drain() {
    ++device_synchronizations;
    while (!queue_.empty()) wait_for({queue_.back()});
    host_ns_ = std::max(host_ns_, idle_ns_);
    return sticky_;
  }

  std::uint64_t host_ns() const { return host_ns_; }
  void spend(std::uint64_t host_ns) { host_ns_ += host_ns; }
  void forget_fault() { sticky_ = cudaSuccess; }

  static inline thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  std::map<cudaEvent_t, std::unique_ptr<CUevent_st>> events;
  int device_synchronizations = 0;
  std::shared_ptr<operation> filling_kernel;  // the last whose one wave took every thread of the device

 protected:
  cudaError_t sticky_ = cudaSuccess;

 private:
  static std::uint64_t last_end(const std::vector<std::shared_ptr<operation>>& all) {
    std::uint64_t last = 0;
    for (const auto& each : all) last = std::max(last, each ? each->ended_ns.value_or(0) : 0);
    return last;
  }

  /// Gives the time at which it ends.
  std::uint64_t run(operation& next, std::uint64_t earliest_ns) {
    next.ended_ns = next.work(std::max({earliest_ns, next.issued_ns, last_end(next.after)}));
    next.after.clear();
    next.work = nullptr;
    idle_ns_ = std::max(idle_ns_, *next.ended_ns);
    return *next.ended_ns;
  }

  void run_unordered_work() {
    const auto ended = [](const std::shared_ptr<operation>& each) { return !each || each->ended_ns; };
    const auto oldest = std::ranges::find(queue_, true, &operation::needed);
    for (auto each = oldest; each != queue_.end(); ++each) {
      if (each != oldest && std::ranges::all_of((*each)->after, ended)) run(**each, 0);
    }
  }

  static bool asked_for_early_order() {
    const char* order = std::getenv("WARPTUNE_STAND_IN_ORDER");
    return order != nullptr && std::string_view(order) == "early";
  }

  bool early_ = asked_for_early_order();
  CUstream_st legacy_;
  std::deque<CUstream_st> streams_;
  unsigned long long last_id_ = 0;
  std::uint64_t host_ns_ = 0;
  std::uint64_t device_ns_ = 0;
  std::uint64_t idle_ns_ = 0;
  std::vector<std::shared_ptr<operation>> queue_;
};

}  // namespace stand_in
