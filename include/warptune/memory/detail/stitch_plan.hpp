// Chooses the free memory from which one block is put together.
#pragma once

#include "heap.hpp"
#include "pages.hpp"

namespace warptune::memory::detail {

/// A piece can only be mapped whole. So a stitched block may begin and end within a piece, and all between is whole
/// pieces: the `lead` of one stretch, the `core` of any, and the `trail` of one.
class stitch_plan {
 public:
  /// `idle` is sorted by address.
  stitch_plan(const page_map& pages, const std::vector<free_range>& idle, request wanted) : bytes_(wanted.bytes) {
    for (const free_range& each : idle) {
      const extent core{pages.ceiling(each.start), pages.floor(each.end)};
      if (core.start > core.end) continue;
      const std::uintptr_t start = std::min(round_up(each.start, wanted.alignment), core.start);
      offers_.push_back({{start, each.end}, core, each.first});
    }
    if (offers_.empty()) return;
    // Small free ranges go first and the range's free end last, since large ones may serve later requests unstitched.
    std::stable_sort(offers_.begin(), offers_.end() - 1,
                     [](const offer& a, const offer& b) { return a.core.bytes() < b.core.bytes(); });
    const offer& opener = *std::ranges::max_element(offers_, {}, &offer::lead);
    lead_ = {{opener.whole.start, opener.core.start}, opener.first};
    const auto closer = std::ranges::max_element(offers_, {}, &offer::trail);
    supply_ = lead_.bytes() + closer->trail();
    for (const offer& each : offers_) supply_ += each.core.bytes();
    trail_ = {{closer->core.end, closer->whole.end}, closer->first};
  }

  /// How much more there has to be, in whole pieces.
  std::size_t lacking_bytes() const { return bytes_ - std::min(bytes_, supply_); }

  /// In the block's order. Nothing may be lacking.
  std::vector<free_range> parts() const {
    std::vector<free_range> all;
    std::size_t rest = bytes_;
    const auto add = [&](free_range part) {
      part.end = part.start + std::min(part.bytes(), rest);
      rest -= part.bytes();
      if (part.bytes() == 0) return;
      if (all.empty() || all.back().end != part.start) return all.push_back(part);
      all.back().end = part.end;
    };
    add(lead_);
    for (std::vector<offer> left = offers_; rest > 0 && !left.empty();) {
      // The stretch that the block has reached, or else the tightest that ends it, or else the next.
      const std::uintptr_t reached = all.empty() ? 0 : all.back().end;
      auto next = std::ranges::min_element(left, {}, [&](const offer& each) {
        return each.core.start == reached ? 0 : each.past_lead() >= rest ? each.past_lead() : SIZE_MAX;
      });
      add({{next->core.start, next->past_lead() >= rest ? next->whole.end : next->core.end}, next->first});
      left.erase(next);
    }
    add(trail_);
    assert(rest == 0);
    return all;
  }

 private:
  struct offer {
    extent whole;
    extent core;
    block_id first = 0;

    std::size_t lead() const { return core.start - whole.start; }
    std::size_t past_lead() const { return whole.end - core.start; }
    std::size_t trail() const { return whole.end - core.end; }
  };

  std::size_t bytes_;
  std::size_t supply_ = 0;
  std::vector<offer> offers_;
  free_range lead_;
  free_range trail_;
};

}  // namespace warptune::memory::detail
