// Serves requests of varying size on several streams from one pool, or on host memory where there is no GPU:
// inference_engine [--metrics] [--trace FILE] [REQUESTS]
#include <cstdio>
#include <fstream>
#include <random>
#include <vector>

#include <warptune/memory/host.hpp>

#include "model.cuh"

namespace {

/// Each stream takes the next request as its last one ends. Returns the sum of their last tokens.
unsigned serve(memory::pool& pool, const std::vector<cudaStream_t>& streams, unsigned requests) {
  std::mt19937 random(1);
  std::vector<std::optional<request>> running(streams.size());
  std::vector<std::size_t> steps_left(streams.size());
  unsigned sum = 0;
  for (unsigned started = 0, ended = 0; ended < requests;) {
    for (std::size_t i = 0; i < streams.size(); ++i) {
      if (!running[i] && started < requests) {
        const std::size_t longest = std::min(std::size_t{16} << (started / 4 % 11), std::size_t{8192});
        running[i].emplace(pool, streams[i], ++started, 1 + random() % longest);
        steps_left[i] = 1 + random() % 16;
      }
      if (!running[i]) continue;
      running[i]->decode();
      if (--steps_left[i] > 0) continue;
      sum += running[i]->last_token();
      running[i].reset();
      ++ended;
    }
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) try {
  bool metrics = false;
  unsigned requests = 200;
  std::ofstream trace;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--metrics") {
      metrics = true;
    } else if (word == "--trace" && i + 1 < argc) {
      trace.open(argv[++i]);
      if (!trace) throw std::runtime_error(std::string("cannot write ") + argv[i]);
    } else if (std::sscanf(argv[i], "%u", &requests) != 1 || word != std::to_string(requests)) {
      throw std::runtime_error("usage: inference_engine [--metrics] [--trace FILE] [REQUESTS]");
    }
  }

  int devices = 0;
  const bool gpu = cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
  std::vector<cudaStream_t> streams(4);
  for (cudaStream_t& each : streams) check(gpu ? cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking) : cudaSuccess);

  memory::pool pool("caching, buddy system, 4GB", gpu ? memory::device_memory() : memory::host_memory());
  if (trace.is_open()) pool.record(&trace);
  const unsigned sum = serve(pool, streams, requests);

  const memory::statistics used = pool.stats();
  if (metrics) {
    std::fputs(memory::prometheus_text({{"engine", used}}).c_str(), stdout);
    return 0;
  }
  std::printf("%u requests on %s; their last tokens sum to %u\n", requests, gpu ? "4 streams" : "host memory", sum);
  std::printf("%ju allocations took %ju calls upstream; at most %zu bytes were live and %zu reserved\n",
              std::uintmax_t{used.allocations}, std::uintmax_t{used.upstream_calls}, used.peak_live_bytes,
              used.peak_reserved_bytes);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "inference_engine: %s\n", failure.what());
  return 2;
}
