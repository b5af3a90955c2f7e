// Gives the streams of a capture timelines of their own, and knows when their graphs are gone.
#pragma once

#include <functional>
#include "stream_timelines.hpp"

namespace warptune::memory::detail {

/// Graphs that use the same memory, and so never run at the same time. The n-th stream of each capture has the n-th
/// timeline, with all that earlier captures freed there.
struct graph_group {
  std::uint64_t number = 0;
  std::vector<timeline_id> timelines;
  std::weak_ptr<void> alive;   // each graph holds it
  std::vector<fence> outside;  // work that may touch blocks which outlived one capture, and were freed in another

  std::uint64_t capture = 0;  // the latest
  std::vector<std::uint64_t> streams;
  std::weak_ptr<void> graph_alive;
  fence before;  // the work on the stream of its scope

  bool in_scope = false;
  std::function<bool(stream_handle)> awaits;  // until the scope's capture shows up
};

/// One stream of one capture has used a block.
struct graph_use {
  std::weak_ptr<void> alive;
  std::uint64_t group = 0;
  std::uint64_t capture = 0;
  timeline_id timeline = 0;
  fence before;

  bool operator==(const graph_use& other) const { return capture == other.capture && timeline == other.timeline; }
};

class graph_timelines {
 public:
  graph_timelines(source& upstream, stream_timelines& timelines) : upstream_(upstream), timelines_(timelines) {}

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
    assert(group.in_scope && scopes_ > 0);
    group.awaits = nullptr;
    group.in_scope = false;
    --scopes_;
  }

  /// `vacant_timeline` gives a timeline that no stream has. It may `collect`.
  template <class VacantTimeline>
  timeline_id timeline_for(stream_identity who, stream_handle stream, VacantTimeline vacant_timeline) {
    std::shared_ptr<void> alive;  // so that the group is not collected meanwhile
    graph_group& group = group_for(who, stream, alive);
    const auto index = static_cast<std::size_t>(std::ranges::find(group.streams, who.stream) - group.streams.begin());
    if (index == group.timelines.size()) {
      group.timelines.reserve(index + 1);
      group.timelines.push_back(vacant_timeline());
      timelines_.assign_to_graph(group.timelines.back());
      by_timeline_.resize(timelines_.count());
      by_timeline_[group.timelines.back()] = &group;
    }
    if (index == group.streams.size()) group.streams.push_back(who.stream);
    return group.timelines[index];
  }

  const graph_group& group_of(timeline_id timeline) const {
    assert(timelines_.is_graph(timeline));
    return *by_timeline_[timeline];
  }

  /// Null unless it is the fence of a graph that exists.
  const graph_group* group_at(fence point) const {
    return timelines_.is_graph(point.timeline) && !timelines_.has_passed(point) ? by_timeline_[point.timeline]
                                                                                : nullptr;
  }

  graph_use use_in(timeline_id timeline) const {
    const graph_group& group = group_of(timeline);
    return {group.graph_alive, group.number, group.capture, timeline, group.before};
  }

  /// A block from an earlier capture is freed in that of `timeline`.
  void note_older_block(timeline_id timeline) {
    add_fence(by_timeline_[timeline]->outside, by_timeline_[timeline]->before);
  }

  /// Whether a group whose graphs are gone has to wait for streams.
  bool wait_for_streams() const {
    return std::ranges::any_of(groups_, [](const auto& group) { return !group->outside.empty() && is_over(*group); });
  }

  /// Calls `settle` with the owner of each timeline whose graphs are gone, and ends the timeline.
  template <class Settle>
  void collect(Settle settle) {
    std::erase_if(groups_, [&](const std::shared_ptr<graph_group>& group) {
      if (!is_over(*group) || !timelines_.have_passed(group->outside)) return false;
      for (const timeline_id timeline : group->timelines) {
        settle(timelines_.owner(timeline));
        timelines_.end_graph(timeline);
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

  graph_group& group_for(stream_identity who, stream_handle stream, std::shared_ptr<void>& token) {
    if (who.capture == stream_identity::failed_capture)
      throw std::logic_error("the capture of this stream has failed; end it before you use the pool");
    for (auto each = groups_.rbegin(); each != groups_.rend(); ++each) {
      if ((*each)->capture != who.capture) continue;
      token = (*each)->alive.lock();
      if (token) return **each;
    }
    const auto scoped =
        std::ranges::find_if(groups_, [&](const auto& each) { return each->awaits && each->awaits(stream); });
    const std::shared_ptr<graph_group> group = scoped != groups_.end() ? *scoped : std::make_shared<graph_group>();
    token = group->alive.lock();
    if (!token) token = std::make_shared<char>();
    const std::shared_ptr<void> own_token = std::make_shared<std::shared_ptr<void>>(token);
    upstream_.tie_to_graph(stream, own_token);
    if (scoped == groups_.end()) add(group);
    group->alive = token;
    group->graph_alive = own_token;
    group->capture = who.capture;
    group->streams.clear();
    group->awaits = nullptr;
    return *group;
  }

  source& upstream_;
  stream_timelines& timelines_;
  std::vector<std::shared_ptr<graph_group>> groups_;
  std::vector<graph_group*> by_timeline_;
  std::uint64_t last_number_ = 0;
  std::size_t scopes_ = 0;
};

}  // namespace warptune::memory::detail
