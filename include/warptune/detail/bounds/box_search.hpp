// Covers the sizes at which a config launches with a few boxes, knowing only the answers at single sizes.
#pragma once

#include <cmath>
#include <functional>

#include <warptune/detail/records/launch_region.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

enum class launch_verdict : std::uint8_t { fits, fails, not_valid };

struct size_axis {
  std::int64_t limit;  // a box that reaches it is open there
  bool is_exact = false;
};

class box_search {
 public:
  using judge = std::function<launch_verdict(const size_row&)>;

  /// `seeds` are the tuned sizes, of which there is at least one.
  box_search(judge verdict_at, std::vector<size_axis> axes, std::vector<size_row> seeds)
      : verdict_at_(std::move(verdict_at)), axes_(std::move(axes)), seeds_(std::move(seeds)) {}

  /// Every seed that fits is covered. Further boxes are grown for at most `seconds` of processor time.
  std::vector<size_box> run(double seconds) && {
    std::vector<size_box> kept;
    for (const size_row& each : seeds_) {
      if (!any_holds(kept, each) && fits(each)) kept.push_back(swept(grown_from(each), each));
    }
    const double end = thread_seconds() + seconds;
    std::vector<size_row> left;
    std::vector<size_box> spare;
    std::vector<size_row> spare_seeds;
    for (std::size_t i = 0; i < samples && thread_seconds() < end; ++i) {
      const size_row sizes = i == 0 ? smallest() : near_a_seed();
      if (any_holds(kept, sizes) || (!any_holds(spare, sizes) && !fits(sizes))) continue;
      left.push_back(sizes);
      if (any_holds(spare, sizes) || spare.size() == 3 * most_boxes) continue;
      spare.push_back(grown_from(sizes));
      spare_seeds.push_back(sizes);
    }
    add_most_useful(kept, std::move(spare), spare_seeds, std::move(left));
    return tidied(std::move(kept));
  }

 private:
  static constexpr std::size_t samples = 2000;
  static constexpr std::size_t most_boxes = 48;
  static constexpr int inner_checks = 48;
  static constexpr int most_cuts = 40;

  bool fits(const size_row& sizes) const { return verdict_at_(sizes) == launch_verdict::fits; }
  bool fails(const size_row& sizes) const { return verdict_at_(sizes) == launch_verdict::fails; }

  std::int64_t doubled(std::int64_t size, std::size_t axis) const {
    return size > axes_[axis].limit / 2 ? std::max(size, axes_[axis].limit) : std::max<std::int64_t>(2 * size, 1);
  }

  size_row smallest() const {
    size_row sizes = seeds_.front();
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = axes_[i].is_exact ? sizes[i] : 1;
    return sizes;
  }

  /// Some are even on a log scale, and some on a linear one, where more lie close to a bound.
  size_row near_a_seed() {
    size_row sizes = seeds_[random_.below(seeds_.size())];
    const bool is_linear = random_.below(2) == 0;
    const double octaves = std::array{1.0, 2.0, 4.0, 10.0}[random_.below(4)];
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const double factor =
          is_linear ? std::exp2(octaves / 2) * random_.unit() : std::exp2(octaves * (2 * random_.unit() - 1));
      const double scaled =
          std::clamp(static_cast<double>(sizes[i]) * factor, 1.0, static_cast<double>(axes_[i].limit));
      if (sizes[i] > 0 && !axes_[i].is_exact) sizes[i] = std::llround(scaled);
    }
    return sizes;
  }

  /// Moves one size of a point that is `good` next to one that is not, between it and `bad`.
  template <class Good>
  static void close_in(size_row& point, std::size_t axis, std::int64_t bad, Good good) {
    for (size_row middle = point; std::abs(bad - point[axis]) > 1;) {
      middle[axis] = point[axis] + (bad - point[axis]) / 2;
      (good(middle) ? point[axis] : bad) = middle[axis];
    }
  }

  /// Moves a corner by `step` along each axis in turn, for as long as it stays `good`, and then closes in on each
  /// bound. It stops at the first failure, since arithmetic that has overflowed may well give a shape that fits again.
  template <class Step, class Good>
  static void push(size_row& corner, Step step, Good good) {
    for (std::size_t i = 0; i < corner.size(); ++i) {
      for (size_row next = corner;; corner = next) {
        next[i] = step(next[i], i);
        if (next == corner || !good(next)) break;
      }
    }
    for (std::size_t i = 0; i < corner.size(); ++i) close_in(corner, i, step(corner[i], i), good);
  }

  /// Along the exact sizes, or along the others.
  void widen(size_box& box, bool exact) const {
    const auto up = [&](std::int64_t size, std::size_t axis) {
      return axes_[axis].is_exact == exact ? doubled(size, axis) : size;
    };
    const auto down = [&](std::int64_t size, std::size_t axis) {
      return axes_[axis].is_exact == exact ? size - size / 2 : size;
    };
    for (size_row next = box.most;; box.most = next) {
      for (std::size_t i = 0; i < next.size(); ++i) next[i] = up(next[i], i);
      if (next == box.most || !fits(next)) break;
    }
    push(box.most, up, [this](const size_row& at) { return fits(at); });
    push(box.least, down, [this](const size_row& at) { return !fails(at); });
    const size_row lowest = box.least;
    for (std::size_t i = 0; i < lowest.size(); ++i) {
      size_row empty = lowest;
      empty[i] = 0;
      if (lowest[i] == 1 && axes_[i].is_exact == exact && !fails(empty)) box.least[i] = 0;
    }
  }

  size_box grown_from(const size_row& seed) {
    size_box box{seed, seed};
    widen(box, false);
    for (int cut = 0; cut < most_cuts; ++cut) {
      const std::optional<size_row> failure = failure_in(box);
      if (!failure) return with_other_exact_sizes(box, seed);
      cut_off(box, *failure, seed);
    }
    return {seed, seed};
  }

  /// An exact size often picks a case of a switch, and then the very next value fails.
  size_box with_other_exact_sizes(const size_box& box, const size_row& seed) {
    size_row next = seed;
    for (std::size_t i = 0; i < next.size(); ++i) next[i] += axes_[i].is_exact ? 1 : 0;
    takes_other_exact_sizes_ = takes_other_exact_sizes_ && next != seed && fits(next);
    if (!takes_other_exact_sizes_) return box;
    size_box wider = box;
    widen(wider, true);
    return failure_in(wider) ? box : wider;
  }

  /// Needs may fall with a size as well as rise, so every corner is tried, and some sizes within.
  std::optional<size_row> failure_in(const size_box& box) {
    size_row sizes = box.least;
    for (unsigned corner = 0; corner < 1U << sizes.size(); ++corner) {
      for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = (corner >> i & 1U) != 0 ? box.most[i] : box.least[i];
      if (fails(sizes)) return sizes;
    }
    for (int check = 0; check < inner_checks; ++check) {
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const double low = std::log1p(static_cast<double>(box.least[i]));
        const double high = std::log1p(static_cast<double>(box.most[i]));
        sizes[i] = std::clamp<std::int64_t>(std::llround(std::expm1(low + random_.unit() * (high - low))), box.least[i],
                                            box.most[i]);
      }
      if (fails(sizes)) return sizes;
    }
    return std::nullopt;
  }

  /// A need may be too large only in a narrow band, as just below the size at which a function changes its method. So
  /// each size goes through the box in eighths of an octave, with the others at their seed and at their most.
  std::optional<size_row> failure_along_axes(const size_box& box, const size_row& seed) const {
    for (const size_row& start : {seed, box.most}) {
      for (std::size_t i = 0; i < start.size(); ++i) {
        size_row sizes = start;
        for (int step = 0; step < 8 * 62 && (sizes[i] = std::llround(std::exp2(step / 8.0))) <= box.most[i]; ++step) {
          if (sizes[i] >= box.least[i] && fails(sizes)) return sizes;
        }
      }
    }
    return std::nullopt;
  }

  size_box swept(size_box box, const size_row& seed) {
    for (int cut = 0; cut < most_cuts; ++cut) {
      std::optional<size_row> failure = failure_along_axes(box, seed);
      if (!failure && cut > 0) failure = failure_in(box);
      if (!failure) return box;
      cut_off(box, *failure, seed);
    }
    return {seed, seed};
  }

  /// Pulls in one side: of those that alone cause the failure, if any does, the one that is furthest from the seed. A 0
  /// is furthest.
  void cut_off(size_box& box, const size_row& failure, const size_row& seed) const {
    std::vector<std::pair<bool, double>> blame;
    for (std::size_t i = 0; i < seed.size(); ++i) {
      size_row without = failure;
      without[i] = seed[i];
      const double ratio = (1 + static_cast<double>(failure[i])) / (1 + static_cast<double>(seed[i]));
      blame.emplace_back(!fails(without), failure[i] == 0 && seed[i] != 0 ? HUGE_VAL : std::abs(std::log2(ratio)));
    }
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(blame) - blame.begin());
    std::int64_t& side = failure[axis] > seed[axis] ? box.most[axis] : box.least[axis];
    if (blame[axis].first) {
      size_row inside = failure;
      inside[axis] = seed[axis];
      close_in(inside, axis, failure[axis], [this](const size_row& at) { return !fails(at); });
      side = inside[axis];
    } else {
      side = seed[axis] + (failure[axis] - seed[axis]) / (failure[axis] > seed[axis] ? 16 : 2);
    }
  }

  /// A box is worth its line in a header if it covers a few of the samples that are `left`.
  void add_most_useful(std::vector<size_box>& kept, std::vector<size_box> spare, const std::vector<size_row>& seeds,
                       std::vector<size_row> left) {
    const auto gain = [&](const size_box& box) {
      return std::ranges::count_if(left, [&](const size_row& each) { return box.holds(each); });
    };
    while (!spare.empty() && kept.size() < most_boxes) {
      const auto best = std::ranges::max_element(spare, {}, gain);
      if (gain(*best) < 2 && !kept.empty()) return;
      *best = swept(*best, seeds[static_cast<std::size_t>(best - spare.begin())]);
      kept.push_back(*best);
      std::erase_if(left, [&](const size_row& each) { return best->holds(each); });
    }
  }

  std::vector<size_box> tidied(std::vector<size_box> boxes) const {
    for (size_box& box : boxes) {
      for (std::size_t i = 0; i < axes_.size(); ++i) {
        if (box.most[i] >= axes_[i].limit) box.most[i] = size_box::unbounded;
      }
    }
    std::ranges::sort(boxes);
    boxes.erase(std::ranges::unique(boxes).begin(), boxes.end());
    std::vector<size_box> needed;
    std::ranges::copy_if(boxes, std::back_inserter(needed), [&](const size_box& box) {
      return std::ranges::none_of(boxes, [&](const size_box& other) { return &other != &box && other.holds(box); });
    });
    return needed;
  }

  judge verdict_at_;
  std::vector<size_axis> axes_;
  std::vector<size_row> seeds_;
  random_source random_{1};
  bool takes_other_exact_sizes_ = true;
};

}  // namespace warptune::detail
