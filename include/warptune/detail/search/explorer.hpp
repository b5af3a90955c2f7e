// What the strategies that learn have in common: results so far, fresh random configs, and neighbours.
#pragma once

#include <unordered_set>

#include <warptune/detail/search/sweep.hpp>

namespace warptune::detail {

class explorer : public strategy {
 public:
  explicit explorer(const search_context& context)
      : space_(context.space), random_(context.seed), order_(*context.space, context.seed) {}

  std::optional<point> ask() final {
    std::optional<point> next = propose();
    if (!next) next = random_untried();
    if (next) tried_.insert(*next);
    return next;
  }

  void tell(point config, std::optional<double> time_ms) override {
    tried_.insert(config);
    if (!time_ms) return;
    const std::pair result(*time_ms, config);
    ranked_.insert(std::upper_bound(ranked_.begin(), ranked_.end(), result), result);
  }

 protected:
  /// An untried config, or nothing to take a random one.
  virtual std::optional<point> propose() = 0;

  const search_space& space() const { return *space_; }
  random_source& random() { return random_; }
  bool tried(point config) const { return tried_.contains(config); }
  /// Returns whether the config was untried until now.
  bool mark_tried(point config) { return tried_.insert(config).second; }
  void unmark_tried(point config) { tried_.erase(config); }
  std::size_t tries() const { return tried_.size(); }

  /// The configs that gave a time, fastest first.
  const std::vector<std::pair<double, point>>& ranked() const { return ranked_; }

  std::optional<point> random_untried() {
    std::optional<point> next = order_.next();
    while (next && tried(*next)) next = order_.next();
    return next;
  }

  /// The untried configs that differ from `centre` in one parameter. Of a long list of values only the near ones count.
  std::vector<point> neighbours(point centre) const {
    constexpr std::size_t window = 32;
    std::vector<point> all;
    for (std::size_t d = 0; d < space().dimensions(); ++d) {
      const std::size_t own = space().position(centre, d);
      const std::size_t first = own - std::min(own, window);
      const std::size_t end = std::min(space().count(d), own + window + 1);
      for (std::size_t to = first; to < end; ++to) {
        const point next = space().moved(centre, d, to);
        if (!tried(next) && space().contains(next)) all.push_back(next);
      }
    }
    return all;
  }

  /// `from` with one parameter at a random value. It may break a constraint.
  point mutated(point from) {
    const std::size_t dimension = random().below(space().dimensions());
    return space().moved(from, dimension, random().below(space().count(dimension)));
  }

 private:
  const search_space* space_;
  random_source random_;
  shuffled_points order_;
  std::unordered_set<point> tried_;
  std::vector<std::pair<double, point>> ranked_;
};

}  // namespace warptune::detail
