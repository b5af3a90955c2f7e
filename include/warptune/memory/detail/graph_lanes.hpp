// Gives the streams of a capture lanes of their own, and knows when their graphs are gone.
#pragma once

#include <functional>
#include "lanes.hpp"

namespace warptune::memory::detail {

/// Graphs that use the same memory, and so never run at the same time. The n-th stream of each capture has the n-th
/// lane, with all that earlier captures freed there.
struct graph_group {
  std::uint64_t number = 0;
  std::vector<lane_id> lanes;
  std::weak_ptr<void> alive;    // each graph holds it
  std::vector<ticket> outside;  // work from before the captures, which may touch blocks that were freed in them

  std::uint64_t capture = 0;  // the latest, and its streams
  std::vector<std::uint64_t> streams;

  bool in_scope = false;
  std::function<bool(stream_handle)> awaits;  // until the scope's capture shows up
};

class graph_lanes {
 public:
  graph_lanes(source& system, lanes& order) : system_(system), lanes_(order) {}

  bool empty() const { return groups_.empty(); }
  bool has_open_scope() const { return scopes_ > 0; }

  void open_scope(const std::shared_ptr<graph_group>& group, std::function<bool(stream_handle)> awaits) {
    if (group->in_scope) throw std::logic_error("a graph_memory takes one capture at a time");
    if (std::ranges::count(groups_, group) == 0) add(group);
    group->awaits = std::move(awaits);
    group->in_scope = true;
    ++scopes_;
  }

  void close_scope(graph_group& group) {
    group.awaits = nullptr;
    group.in_scope = false;
    --scopes_;
  }

  /// `vacant_lane` gives a lane that no stream has. It may `collect`.
  template <class VacantLane>
  lane_id lane_for(stream_identity who, stream_handle stream, VacantLane vacant_lane) {
    graph_group& group = group_for(who, stream);
    const auto index = static_cast<std::size_t>(std::ranges::find(group.streams, who.stream) - group.streams.begin());
    if (index == group.lanes.size()) {
      group.lanes.reserve(index + 1);
      group.lanes.push_back(vacant_lane());
      lanes_.assign_to_graph(group.lanes.back());
      by_lane_.resize(lanes_.count());
      by_lane_[group.lanes.back()] = &group;
    }
    if (index == group.streams.size()) group.streams.push_back(who.stream);
    return group.lanes[index];
  }

  graph_group& group_of(lane_id lane) const { return *by_lane_[lane]; }

  /// Whether a group whose graphs are gone waits for other work.
  bool needs_polls() const {
    return std::ranges::any_of(groups_, [](const auto& group) { return is_over(*group); });
  }

  /// Calls `settle` with the owner of each lane whose graphs are gone, and ends the lane.
  template <class Settle>
  void collect(Settle settle) {
    std::erase_if(groups_, [&](const std::shared_ptr<graph_group>& group) {
      if (!is_over(*group) || !lanes_.have_passed(group->outside)) return false;
      for (const lane_id lane : group->lanes) {
        settle(lanes_.owner(lane));
        lanes_.end_graph(lane);
      }
      *group = {};
      return true;
    });
  }

 private:
  static bool is_over(const graph_group& group) { return !group.in_scope && group.alive.expired(); }

  void add(const std::shared_ptr<graph_group>& group) {
    groups_.push_back(group);
    group->number = ++last_number_;
  }

  graph_group& group_for(stream_identity who, stream_handle stream) {
    const bool failed = who.capture == stream_identity::failed_capture;
    for (auto each = groups_.rbegin(); each != groups_.rend(); ++each) {
      graph_group& known = **each;
      if (failed ? !is_over(known) && std::ranges::count(known.streams, who.stream) > 0 : known.capture == who.capture)
        return known;
    }
    if (failed) throw std::logic_error("the capture of this stream has failed; end it before you use the pool");

    const auto scoped =
        std::ranges::find_if(groups_, [&](const auto& each) { return each->awaits && each->awaits(stream); });
    const std::shared_ptr<graph_group> group = scoped != groups_.end() ? *scoped : std::make_shared<graph_group>();
    std::shared_ptr<void> token = group->alive.lock();
    if (!token) token = std::make_shared<char>();
    system_.tie_to_graph(stream, token);
    if (scoped == groups_.end()) add(group);
    group->alive = token;
    group->capture = who.capture;
    group->streams.clear();
    group->awaits = nullptr;
    return *group;
  }

  source& system_;
  lanes& lanes_;
  std::vector<std::shared_ptr<graph_group>> groups_;
  std::vector<graph_group*> by_lane_;
  std::uint64_t last_number_ = 0;
  std::size_t scopes_ = 0;
};

}  // namespace warptune::memory::detail
