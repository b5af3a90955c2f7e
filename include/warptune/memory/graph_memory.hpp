// Lets several CUDA graphs use the same memory of a pool.
#pragma once

#include <thread>
#include "pool.hpp"

namespace warptune::memory {

/// Names memory that graphs share: a capture reuses what earlier ones have freed. So these graphs must never run at the
/// same time. The memory returns to the pool when the last of them is destroyed, whether or not this object lives.
class graph_memory {
 public:
  explicit graph_memory(pool& from) : pool_(&from) {}

 private:
  friend class capture_scope;

  pool* pool_;
  std::shared_ptr<detail::graph_group> group_ = std::make_shared<detail::graph_group>();
};

/// Gives one capture a `graph_memory`. Make it before `cudaStreamBeginCapture`, and end it after
/// `cudaStreamEndCapture`.
class capture_scope {
 public:
  /// For the capture that begins on `origin`, with all streams that join it.
  capture_scope(const graph_memory& shared, stream_handle origin)
      : capture_scope(shared, [origin, upstream = shared.pool_->source_.get(),
                               thread = std::this_thread::get_id()](stream_handle stream) {
          return (upstream->is_shared_by_threads(origin) || std::this_thread::get_id() == thread) &&
                 upstream->identify(stream).capture == upstream->identify(origin).capture;
        }) {
    const detail::stream_identity who = shared_.pool_->source_->identify(origin);
    if (who.capture != 0) throw std::logic_error("a capture_scope has to begin before its capture");
    shared_.pool_->impl_.with_state([&](detail::pool_state& state) {
      const detail::timeline_id timeline = state.timeline_for(who, origin);
      state.timelines.record_fence(timeline, origin);
      shared_.group_->before = state.timelines.newest(timeline);
    });
  }

  /// For the first capture with a stream that `belongs` accepts. That must not call the pool.
  template <std::predicate<stream_handle> Belongs>
  capture_scope(const graph_memory& shared, Belongs belongs) : shared_(shared) {
    shared_.pool_->impl_.with_state([&](detail::pool_state& state) {
      state.poll(0, detail::pool_state::urgency::high);
      state.graphs.open_scope(shared_.group_, std::move(belongs));
    });
  }
  capture_scope(const capture_scope&) = delete;
  capture_scope& operator=(const capture_scope&) = delete;

  ~capture_scope() {
    shared_.pool_->impl_.with_state([&](detail::pool_state& state) { state.graphs.close_scope(*shared_.group_); });
  }

 private:
  graph_memory shared_;
};

}  // namespace warptune::memory
