// Covers the sizes at which a config launches with a few boxes, knowing only the answers at single sizes.
#pragma once

#include <cmath>
#include <functional>

#include <warptune/detail/records/launch_region.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

enum class launch_verdict : std::uint8_t { fits, fails, not_valid };

class box_search {
 public:
  using judge = std::function<launch_verdict(const size_row&)>;

  /// A box that reaches one of the `limits` is open there. `seeds` are the tuned sizes, of which there is at least one.
  box_search(judge verdict_at, size_row limits, std::vector<size_row> seeds)
      : verdict_at_(std::move(verdict_at)), limits_(std::move(limits)), seeds_(std::move(seeds)) {}

  /// Every seed that fits is covered. Further boxes are grown for at most `seconds` of processor time.
  std::vector<size_box> run(double seconds) && {
    std::vector<size_box> kept;
    for (const size_row& each : seeds_) {
      if (!any_holds(kept, each) && fits(each)) kept.push_back(grown_from(each));
    }
    const double end = thread_seconds() + seconds;
    std::vector<size_row> left;
    std::vector<size_box> spare;
    for (std::size_t i = 0; i < samples && thread_seconds() < end; ++i) {
      const size_row sizes = i == 0 ? size_row(limits_.size(), 1) : near_a_seed();
      if (any_holds(kept, sizes) || (!any_holds(spare, sizes) && !fits(sizes))) continue;
      left.push_back(sizes);
      if (!any_holds(spare, sizes) && spare.size() < 3 * most_boxes) spare.push_back(grown_from(sizes));
    }
    add_most_useful(kept, spare, std::move(left));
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
    return size > limits_[axis] / 2 ? std::max(size, limits_[axis]) : std::max<std::int64_t>(2 * size, 1);
  }

  /// Some are even on a log scale, and some on a linear one, where more lie close to a bound.
  size_row near_a_seed() {
    size_row sizes = seeds_[random_.below(seeds_.size())];
    const bool is_linear = random_.below(2) == 0;
    const double octaves = std::array{1.0, 2.0, 4.0, 10.0}[random_.below(4)];
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const double factor =
          is_linear ? std::exp2(octaves / 2) * random_.unit() : std::exp2(octaves * (2 * random_.unit() - 1));
      const double scaled = std::clamp(static_cast<double>(sizes[i]) * factor, 1.0, static_cast<double>(limits_[i]));
      if (sizes[i] > 0) sizes[i] = std::llround(scaled);
    }
    return sizes;
  }

  /// Moves a corner by `step` along each axis in turn, for as long as it stays `good`, and then closes in on each
  /// bound. It stops at the first failure, since arithmetic that has overflowed may well give a shape that fits again.
  template <class Step, class Good>
  static void push(size_row& corner, Step step, Good good) {
    const auto moves_to = [&](std::size_t axis, std::int64_t size) {
      size_row moved = corner;
      moved[axis] = size;
      if (moved == corner || !good(moved)) return false;
      corner = std::move(moved);
      return true;
    };
    for (std::size_t i = 0; i < corner.size(); ++i) {
      while (moves_to(i, step(corner[i], i))) continue;
    }
    for (std::size_t i = 0; i < corner.size(); ++i) {
      for (std::int64_t bad = step(corner[i], i); std::abs(bad - corner[i]) > 1;) {
        const std::int64_t middle = corner[i] + (bad - corner[i]) / 2;
        if (!moves_to(i, middle)) bad = middle;
      }
    }
  }

  size_box grown_from(const size_row& seed) {
    size_box box{seed, seed};
    for (size_row next = seed;; box.most = next) {
      for (std::size_t i = 0; i < next.size(); ++i) next[i] = doubled(next[i], i);
      if (next == box.most || !fits(next)) break;
    }
    push(
        box.most, [this](std::int64_t size, std::size_t axis) { return doubled(size, axis); },
        [this](const size_row& at) { return fits(at); });
    push(
        box.least, [](std::int64_t size, std::size_t /*axis*/) { return size - size / 2; },
        [this](const size_row& at) { return !fails(at); });
    const size_row lowest = box.least;
    for (std::size_t i = 0; i < seed.size(); ++i) {
      size_row empty = lowest;
      empty[i] = 0;
      if (lowest[i] == 1 && !fails(empty)) box.least[i] = 0;
    }
    for (int cut = 0; cut < most_cuts; ++cut) {
      const std::optional<size_row> failure = failure_in(box);
      if (!failure) return box;
      cut_off(box, *failure, seed);
    }
    return {seed, seed};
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

  /// Gives up a 0 if the failure has one. Otherwise, it pulls in the side on which the failure is furthest from the
  /// seed.
  static void cut_off(size_box& box, const size_row& failure, const size_row& seed) {
    std::vector<double> octaves;
    for (std::size_t i = 0; i < seed.size(); ++i) {
      const double ratio = (1 + static_cast<double>(failure[i])) / (1 + static_cast<double>(seed[i]));
      octaves.push_back(failure[i] == 0 && seed[i] != 0 ? HUGE_VAL : std::abs(std::log2(ratio)));
    }
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(octaves) - octaves.begin());
    const std::int64_t middle =
        std::llround(std::sqrt(static_cast<double>(failure[axis]) * static_cast<double>(seed[axis])));
    if (failure[axis] > seed[axis]) {
      box.most[axis] = std::clamp(middle, seed[axis], failure[axis] - 1);
    } else {
      box.least[axis] = std::min(std::max(middle, failure[axis] + 1), seed[axis]);
    }
  }

  /// A box is worth its line in a header if it covers a few of the samples that are `left`.
  static void add_most_useful(std::vector<size_box>& kept, const std::vector<size_box>& spare,
                              std::vector<size_row> left) {
    const auto gain = [&](const size_box& box) {
      return std::ranges::count_if(left, [&](const size_row& each) { return box.holds(each); });
    };
    while (!spare.empty() && kept.size() < most_boxes) {
      const size_box& best = *std::ranges::max_element(spare, {}, gain);
      if (gain(best) < 2 && !kept.empty()) return;
      kept.push_back(best);
      std::erase_if(left, [&](const size_row& each) { return best.holds(each); });
    }
  }

  std::vector<size_box> tidied(std::vector<size_box> boxes) const {
    for (size_box& box : boxes) {
      for (std::size_t i = 0; i < limits_.size(); ++i) {
        if (box.most[i] >= limits_[i]) box.most[i] = size_box::unbounded;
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
  size_row limits_;
  std::vector<size_row> seeds_;
  random_source random_{1};
};

}  // namespace warptune::detail
