// Graphs, and the captures that make them.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <vector>

namespace stand_in {

using timed_work = std::function<std::uint64_t(std::uint64_t)>;  // takes the time at which it starts, and gives its end

struct node_facts {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  const void* kernel = nullptr;  // the rest is of a kernel too
  dim3 grid = {};
  dim3 block = {};
  std::size_t shared_bytes = 0;
  dim3 cluster = {0, 0, 0};  // if the launch names one
  bool cooperative = false;
};

struct graph {
  struct node {
    timed_work run;
    std::set<std::size_t> after;
    node_facts facts;
  };

  /// An order in which a GPU may run the nodes: of those that are ready, always the one that was captured last.
  std::vector<std::size_t> most_backward_order() const {
    std::vector<std::size_t> order;
    std::vector<bool> placed(nodes.size());
    const auto is_placed = [&](std::size_t each) { return placed[each]; };
    while (order.size() < nodes.size()) {
      std::size_t next = nodes.size() - 1;
      while (placed[next] || !std::ranges::all_of(nodes[next].after, is_placed)) --next;
      placed[order.emplace_back(next)] = true;
    }
    return order;
  }

  std::vector<node> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct capture {
  unsigned long long id = 0;
  const CUstream_st* origin = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::unique_ptr<graph> made = std::make_unique<graph>();  // null once it has ended
  bool invalidated = false;
};

/// How far a stream or an event has come in a capture.
struct capture_point {
  std::shared_ptr<capture> in;
  std::set<std::size_t> last_nodes;

  explicit operator bool() const { return in && in->made; }

  /// An illegal call ends the capture's chances.
  cudaError_t spoil(cudaError_t code) const {
    in->invalidated = true;
    return code;
  }
};

}  // namespace stand_in
