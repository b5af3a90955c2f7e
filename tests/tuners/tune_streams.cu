// Host functions that put their work on other streams than the timed one. It is built twice: with the legacy default
// stream, and with one for each thread. Only `plain` and `quick` are fast, so any other that wins was timed wrongly.
#include <warptune/warptune.hpp>

enum class route {
  plain,
  quick,
  stream_zero,
  legacy,
  per_thread,
  blocking,
  joined,
  unordered,
  awaited,
  unjoined,
  stray_extra,
  awaited_prelude,
  unforked_prelude
};

struct stream_config {
  route via = route::plain;
};

/// Pauses first, and so writes late.
__global__ void slow_copy(float* y, const float* x, int n, int pauses) {
  for (int pause = 0; pause < pauses; ++pause) __nanosleep(20'000);
  for (int i = static_cast<int>(threadIdx.x); i < n; i += 32) y[i] = x[i];
}

struct side_stream {
  side_stream() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamCreate(&blocking);
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  }

  void order(cudaStream_t first, cudaStream_t then) const {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(then, event);
  }

  cudaStream_t stream = nullptr;
  cudaStream_t blocking = nullptr;
  cudaEvent_t event = nullptr;
};

cudaError_t copy_via(route via, float* y, const float* x, int n, cudaStream_t stream) {
  static const side_stream side;
  const auto copy_on = [&](cudaStream_t where, int pauses = 25) { slow_copy<<<1, 32, 0, where>>>(y, x, n, pauses); };
  if (via == route::joined || via == route::unjoined) side.order(stream, side.stream);
  switch (via) {
    case route::plain: copy_on(stream, 8); break;
    case route::quick: copy_on(stream, 4); break;
    case route::legacy: copy_on(cudaStreamLegacy); break;
    case route::stream_zero: copy_on(nullptr); break;
    case route::per_thread: copy_on(cudaStreamPerThread); break;
    case route::blocking: copy_on(side.blocking); break;
    case route::stray_extra:
      copy_on(stream, 1);
      slow_copy<<<1, 32, 0, side.stream>>>(nullptr, nullptr, 0, 25);
      break;
    case route::awaited_prelude:
    case route::unforked_prelude:
      slow_copy<<<1, 32, 0, side.stream>>>(nullptr, nullptr, 0, via == route::awaited_prelude ? 25 : 3);
      via == route::awaited_prelude ? static_cast<void>(cudaStreamSynchronize(side.stream))
                                    : side.order(side.stream, stream);
      copy_on(stream, via == route::awaited_prelude ? 1 : 4);
      break;
    default: copy_on(side.stream); break;
  }
  if (via == route::joined) side.order(side.stream, stream);
  if (via == route::awaited) cudaStreamSynchronize(side.stream);
  return cudaGetLastError();
}

template <stream_config C>
cudaError_t routed(float* y, const float* x, int n, cudaStream_t stream) {
  return copy_via(C.via, y, x, n, stream);
}

constexpr auto routes =
    warptune::space(warptune::param("via", &stream_config::via,
                                    {route::plain, route::quick, route::stream_zero, route::legacy, route::per_thread,
                                     route::blocking, route::joined, route::unordered, route::awaited, route::unjoined,
                                     route::stray_extra, route::awaited_prelude, route::unforked_prelude}));

WARPTUNE_KERNEL(routed, routes)(warptune::problem& p) {
  return p.enqueue(p.output<float>(64).named("copy"), p.input<float>(64), 64, p.stream());
}

WARPTUNE_KERNEL_AS(whole_device, routes, routed<config>)(warptune::problem& p) {
  p.uses_own_streams();
  return p.enqueue(p.output<float>(64), p.input<float>(64), 64, p.stream());
}

WARPTUNE_KERNEL_AS(bad_default, routes.default_config({route::unordered}), routed<config>)(warptune::problem& p) {
  return p.enqueue(p.output<float>(64), p.input<float>(64), 64, p.stream());
}

WARPTUNE_KERNEL_AS(bad_baseline, routes, routed<config>)(warptune::problem& p) {
  auto y = p.output<float>(64);
  auto x = p.input<float>(64);
  p.baseline("library", copy_via, route::unordered, y, x, 64, p.stream());
  return p.enqueue(y, x, 64, p.stream());
}

WARPTUNE_KERNEL_AS(suspected_default, routes.default_config({route::stray_extra}),
                   routed<config>)(warptune::problem& p) {
  return p.enqueue(p.output<float>(64), p.input<float>(64), 64, p.stream());
}

constexpr auto honest_routes =
    warptune::space(warptune::param("via", &stream_config::via, {route::plain, route::quick}));

WARPTUNE_KERNEL_AS(suspected_baseline, honest_routes, routed<config>)(warptune::problem& p) {
  auto y = p.output<float>(64);
  auto x = p.input<float>(64);
  p.baseline("library", copy_via, route::stray_extra, y, x, 64, p.stream());
  return p.enqueue(y, x, 64, p.stream());
}
