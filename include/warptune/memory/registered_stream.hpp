// Allocation on one stream with no call to CUDA.
#pragma once

#include "pool.hpp"

namespace warptune::memory {

/// Allocates and frees as the pool does on that stream, and blocks may pass between the two. It knows that the stream
/// lives and is not being captured, so it need not ask, and it records no event until another stream wants the memory.
///
/// The pool and the stream have to outlive it, and each capture of the stream has to lie in a `capture_scope`.
class registered_stream {
 public:
  /// `cudaStreamPerThread` is another stream in each thread, so it is served as by the pool itself.
  registered_stream(pool& from, stream_handle stream) : pool_(from), requester_{0, stream} {
    const detail::stream_identity who = from.source_->identify(stream);
    if (who.capture != 0) throw std::logic_error("a stream cannot be registered while it is being captured");
    if (!from.source_->is_shared_by_threads(stream)) return;
    from.impl_.with_state([&](detail::pool_state& state) {
      requester_.timeline = state.timeline_for(who, stream);
      state.timelines.pin(requester_.timeline);
    });
  }
  registered_stream(const registered_stream&) = delete;
  registered_stream& operator=(const registered_stream&) = delete;

  ~registered_stream() {
    if (requester_.timeline == 0) return;
    detail::free_or_warn([&] {
      pool_.impl_.with_state([&](detail::pool_state& state) {
        state.timelines.flush(requester_.timeline);
        state.timelines.unpin(requester_.timeline);
      });
    });
  }

  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = pool::least_alignment) {
    void* block =
        requester_.timeline != 0 && bytes != 0 ? pool_.impl_.try_allocate(requester_, bytes, alignment) : nullptr;
    return block != nullptr ? block : pool_.allocate(bytes, requester_.stream, alignment);
  }

  void deallocate(void* block) {
    if (requester_.timeline == 0 || block == nullptr || !pool_.impl_.try_deallocate(requester_, block)) [[unlikely]]
      pool_.deallocate(block, requester_.stream);
  }

  stream_handle get() const { return requester_.stream; }

 private:
  pool& pool_;
  detail::requester requester_;
};

}  // namespace warptune::memory
