// Chooses the next config for one problem, by what it promises and by whether its variant is compiled already.
#pragma once

#include <unordered_map>

#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// What a config costs by the state of its variant. Infinity rules it out.
struct price_terms {
  double ready = 1;
  double absent = 1;  // if it takes the usual time to compile
  /// The share of the price that follows the config's time on the device, for one as fast as the best so far.
  double device_share = 0;

  double factor_for(double slowness) const { return 1 + device_share * (slowness - 1); }
};

class config_market {
 public:
  /// With no `pool`, every config is ready.
  config_market(problem_search& search, compiler_pool* pool) : search_(&search), pool_(pool) {
    if (pool == nullptr) return;
    for (std::size_t d = 0; d < space().dimensions(); ++d) (pool->shapes_code(d) ? compiled_ : free_).push_back(d);
  }

  problem_search& search() const { return *search_; }

  void note(const code_change& change) {
    row values = change.variant;
    for (const std::size_t d : free_) values[d] = space().value(0, d);
    if (const std::optional<point> at = space().point_of(values)) states_[*at] = change.state;
    if (change.state == code_state::ready) offer(change.variant);
  }

  /// A config that needs no compile.
  void offer(const row& config) {
    const std::optional<point> at = search_->point_of(config);
    if (!at || search_->driver().charged(*at)) return;
    search_->driver().consider(*at);
    offers_.push_back(*at);
    ++news_;
  }

  /// The best buy, or else what the strategy asks for. `batch` is the size of the batch that it would join.
  std::optional<row> ask(const price_terms& terms, std::size_t batch) {
    if (priced_strategy* model = search_->driver().priced()) {
      const std::optional<point> best = model->best_buy(prices(terms, batch));
      return best ? std::optional(buy(*best)) : std::nullopt;
    }
    // Until a model can compare configs, one that is compiled teaches it as much as any other.
    const bool opening = search_->driver().awaits_model() && search_->done() + search_->pending() < 4;
    if (auto cached = opening && terms.ready < HUGE_VAL ? take_offer() : std::nullopt) return cached;
    const std::vector<row> asked = search_->ask(1);
    return asked.empty() ? std::nullopt : std::optional(asked.front());
  }

  /// The best buy if it needs no compile. It looks again only when there is news.
  std::optional<row> ask_ready(const price_terms& terms, std::size_t batch) {
    const std::tuple seen(news_, search_->done(), search_->pending(), terms.absent == HUGE_VAL);
    if (search_->left() == 0 || declined_ == seen) return std::nullopt;
    priced_strategy* model = search_->driver().priced();
    if (model == nullptr) return terms.absent == HUGE_VAL ? take_offer() : std::nullopt;
    const std::optional<point> best = model->best_buy(prices(terms, batch));
    if (best && state_at(*best) == code_state::ready) return buy(*best);
    declined_ = seen;
    return std::nullopt;
  }

 private:
  const search_space& space() const { return search_->space(); }

  code_state state_at(point config) const {
    for (const std::size_t d : free_) config = space().moved(config, d, 0);
    const auto found = states_.find(config);
    return found == states_.end() ? code_state::absent : found->second;
  }

  /// No price may be under 1, so no compile counts as less than half the usual.
  price_list prices(const price_terms& terms, std::size_t batch) const {
    if (pool_ == nullptr) return [terms](point /*config*/, double slowness) { return terms.factor_for(slowness); };
    const compile_costs& costs = pool_->costs();
    const double own = costs.known() ? costs.each_seconds() * static_cast<double>(batch) / costs.seconds_for(batch) : 0;
    return [this, terms, own, &costs](point config, double slowness) {
      const code_state state = state_at(config);
      if (state != code_state::absent)
        return state == code_state::ready ? 2 * terms.ready * terms.factor_for(slowness) : HUGE_VAL;
      if (terms.absent == HUGE_VAL) return HUGE_VAL;
      double effect = 0;
      for (const std::size_t d : compiled_) effect += costs.effect(d, space().value(config, d));
      return 2 * terms.absent * terms.factor_for(slowness) * std::max(0.5, 1 - own + own * std::exp(effect));
    };
  }

  row buy(point config) {
    row values = space().values_of(config);
    search_->charge(values);
    return values;
  }

  std::optional<row> take_offer() {
    while (!offers_.empty() && search_->driver().charged(offers_.back())) offers_.pop_back();
    return offers_.empty() ? std::nullopt : std::optional(buy(offers_.back()));
  }

  problem_search* search_;
  compiler_pool* pool_;
  std::vector<std::size_t> compiled_;             // the dimensions that shape the code
  std::vector<std::size_t> free_;                 // the others
  std::unordered_map<point, code_state> states_;  // by the point whose free dimensions are at their first value
  std::vector<point> offers_;
  std::uint64_t news_ = 0;
  std::optional<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, bool>> declined_;
};

}  // namespace warptune::detail
