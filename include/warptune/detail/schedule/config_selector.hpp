// Chooses the next config for one problem, by its expected gain and by what it costs to try.
//
// A config whose variant is compiled costs one measurement, and any other costs a compile too. A cost-aware strategy
// is given those costs, and takes the config with the most gain for its cost. Any other strategy is simply asked.
#pragma once

#include <unordered_map>

#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// What it costs to try a config, in measurements, by the state of its variant. Infinity rules it out.
struct cost_terms {
  double compiled = 1;
  double uncompiled = 1;  // if it takes the usual time to compile
  /// The share of the cost that grows with the config's time on the device, for a config as fast as the best so far.
  double device_share = 0;

  bool allows_compiled() const { return compiled < HUGE_VAL; }
  bool allows_uncompiled() const { return uncompiled < HUGE_VAL; }
  /// Scales the cost of a config that is expected to take `slowdown` times as long as the best so far.
  double factor_for(double slowdown) const { return 1 + device_share * (slowdown - 1); }
};

class config_selector {
 public:
  /// With no `pool`, every config counts as compiled.
  config_selector(problem_search& search, compiler_pool* pool) : search_(&search), pool_(pool) {
    if (pool == nullptr) return;
    for (std::size_t d = 0; d < space().dimensions(); ++d) {
      if (pool->shapes_code(d)) {
        compile_time_dimensions_.push_back(d);
      } else {
        run_time_dimensions_.push_back(d);
      }
    }
  }

  problem_search& search() const { return *search_; }

  /// Notes that a variant's compile has started or ended.
  void note(const code_change& change) {
    row values = change.variant;
    for (const std::size_t d : run_time_dimensions_) values[d] = space().value(0, d);
    if (const std::optional<point> at = space().point_of(values)) states_[*at] = change.state;
    if (change.state == code_state::ready) note_compiled(change.variant);
  }

  /// Notes a config that needs no compile, such as one that another problem has measured.
  void note_compiled(const row& config) {
    const std::optional<point> at = search_->point_of(config);
    if (!at || search_->driver().charged(*at)) return;
    search_->driver().keep_in_sample(*at);
    compiled_.push_back(*at);
    ++compiled_count_;
  }

  /// Takes the next config, and charges the budget for it. `batch` is the size of the batch that it would join.
  std::optional<row> ask(const cost_terms& terms, std::size_t batch) {
    if (cost_aware_strategy* model = search_->driver().cost_aware()) {
      const std::optional<point> best = model->best_per_cost(costs_for(terms, batch));
      if (!best) return std::nullopt;
      return take(*best);
    }
    // Until a model can score configs, one that is compiled tells it as much as any other.
    const bool is_starting = search_->driver().awaits_model() && search_->done() + search_->pending() < 4;
    if (is_starting && terms.allows_compiled()) {
      if (std::optional<row> compiled = take_latest_compiled()) return compiled;
    }
    return search_->ask();
  }

  /// Takes a config whose variant is compiled. A cost-aware strategy gives its best config, or nothing if that needs a
  /// compile. With any other strategy it takes the latest compiled config, but only if `terms` rule out compiling.
  std::optional<row> ask_compiled(const cost_terms& terms, std::size_t batch) {
    const query now = {.compiled_count = compiled_count_,
                       .done = search_->done(),
                       .pending = search_->pending(),
                       .allows_uncompiled = terms.allows_uncompiled()};
    if (search_->left() == 0 || last_empty_query_ == now) return std::nullopt;
    cost_aware_strategy* model = search_->driver().cost_aware();
    if (model == nullptr) {
      if (terms.allows_uncompiled()) return std::nullopt;
      return take_latest_compiled();
    }
    const std::optional<point> best = model->best_per_cost(costs_for(terms, batch));
    if (best && state_at(*best) == code_state::ready) return take(*best);
    last_empty_query_ = now;
    return std::nullopt;
  }

 private:
  /// What the answer of `ask_compiled` depends on. Scoring is slow, so a query that gave nothing is not repeated.
  struct query {
    std::uint64_t compiled_count;
    std::uint64_t done;
    std::uint64_t pending;
    bool allows_uncompiled;

    friend bool operator==(const query&, const query&) = default;
  };

  const search_space& space() const { return search_->space(); }

  code_state state_at(point config) const {
    for (const std::size_t d : run_time_dimensions_) config = space().moved(config, d, 0);
    const auto found = states_.find(config);
    if (found == states_.end()) return code_state::absent;
    return found->second;
  }

  /// The config's compile time over the usual. `variant_share` is the part of a batch's time that depends on what is in
  /// the batch.
  double relative_compile_time(point config, const compile_costs& costs, double variant_share) const {
    double effect = 0;
    for (const std::size_t d : compile_time_dimensions_) effect += costs.effect(d, space().value(config, d));
    return 1 - variant_share + variant_share * std::exp(effect);
  }

  /// A strategy needs costs of at least 1. So no compile counts as less than half the usual, and all costs are doubled.
  cost_function costs_for(const cost_terms& terms, std::size_t batch) const {
    if (pool_ == nullptr) return [terms](point /*config*/, double slowdown) { return terms.factor_for(slowdown); };
    const compile_costs& costs = pool_->costs();
    double variant_share = 0;
    if (costs.known()) variant_share = costs.each_seconds() * static_cast<double>(batch) / costs.seconds_for(batch);
    return [this, terms, variant_share, &costs](point config, double slowdown) {
      const code_state state = state_at(config);
      if (state == code_state::ready) return 2 * terms.compiled * terms.factor_for(slowdown);
      if (state != code_state::absent || !terms.allows_uncompiled()) return HUGE_VAL;
      const double compile_time = std::max(0.5, relative_compile_time(config, costs, variant_share));
      return 2 * terms.uncompiled * terms.factor_for(slowdown) * compile_time;
    };
  }

  row take(point config) {
    row values = space().values_of(config);
    search_->charge(values);
    return values;
  }

  std::optional<row> take_latest_compiled() {
    while (!compiled_.empty() && search_->driver().charged(compiled_.back())) compiled_.pop_back();
    if (compiled_.empty()) return std::nullopt;
    return take(compiled_.back());
  }

  problem_search* search_;
  compiler_pool* pool_;
  std::vector<std::size_t> compile_time_dimensions_;
  std::vector<std::size_t> run_time_dimensions_;
  std::unordered_map<point, code_state> states_;  // by the point whose run-time dimensions are at their first value
  std::vector<point> compiled_;                   // configs that need no compile, the latest last
  std::uint64_t compiled_count_ = 0;              // how many were ever added to `compiled_`
  std::optional<query> last_empty_query_;
};

}  // namespace warptune::detail
