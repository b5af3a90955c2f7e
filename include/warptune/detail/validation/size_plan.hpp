// Chooses the sizes at which a config is validated, among those that a header gives it. It knows no device.
#pragma once

#include <map>
#include <numeric>
#include <set>

#include <warptune/detail/kernels/ragged.hpp>

namespace warptune::detail {

/// In the order in which they are checked. The first three kinds are checked however long that takes.
enum class size_kind : std::uint8_t {
  failed_before,  // by this very config
  declared,
  ragged,  // just below a declared size
  near,    // a declared size with one of its values changed, or one that was never tuned for
  other,
};

struct planned_size {
  size_row sizes;
  size_kind kind = size_kind::other;
  bool is_declared = false;
};

inline double volume_of(const size_row& sizes) {
  double volume = 1;
  for (const std::int64_t each : sizes) volume *= static_cast<double>(std::max<std::int64_t>(each, 1));
  return volume;
}

struct size_domain {
  std::vector<size_spec> specs;
  std::set<size_row> declared;
  double tuned_volume = 1;  // the largest that this device was tuned for; a larger size may cost any time at all
};

struct served_config {
  std::vector<std::int64_t> values;  // of its integer parameters, any of which may be a tile or a factor of one
  std::function<bool(const size_row&)> valid;
  std::function<bool(const size_row&)> serves;
  std::vector<size_row> rows = {};  // those that name it in the header
  std::vector<size_row> failed_before = {};
  std::vector<size_row> stopped = {};        // where the search did not wait for its launch to end
  std::vector<size_row> once_failed = {};    // of cleared faults; valid() may only have hidden one for a while
  std::vector<size_row> others_failed = {};  // configs of one kernel tend to share their bugs
};

class size_planner {
 public:
  static constexpr std::size_t most_sizes = 512;

  size_planner(const size_domain& domain, served_config config) : domain_(&domain), config_(std::move(config)) {
    for (std::size_t i = 0; i < domain.specs.size(); ++i) {
      if (!domain.specs[i].exact) free_.push_back(i);
    }
    for (const size_row& each : domain.declared)
      (volume_of(each) <= domain.tuned_volume ? affordable_ : larger_).push_back(each);
  }

  std::vector<planned_size> run() && {
    for (const size_row& each : config_.failed_before) kinds_.emplace(each, size_kind::failed_before);
    for (const size_row& each : config_.stopped) kinds_.emplace(each, size_kind::declared);
    const std::vector<size_row> anchors = anchors_among(affordable_, config_.rows);
    for (const size_row& each : anchors) kinds_.emplace(each, size_kind::declared);
    for (const size_row& each : config_.once_failed) {
      if (config_.valid(each)) kinds_.emplace(each, size_kind::declared);
    }
    const std::vector<size_row> centres = centres_among(anchors);
    for (const size_row& each : centres) add(ragged_below(each, INT64_MAX), size_kind::ragged);
    for (const size_row& each : config_.others_failed) add(each, size_kind::near);
    for (const size_row& each : anchors_among(larger_, {})) add(each, size_kind::near);
    for (const size_row& each : centres) add_near(each);
    add_exact_variants(anchors);
    add_around(centres);
    return ordered();
  }

 private:
  static constexpr std::size_t most_anchors = 12;
  static constexpr std::int64_t small_size = 40;
  static constexpr std::int64_t past_16_bits = (1 << 17) + 1;

  /// The declared sizes that it serves, largest first. Of many, its `rows` and those at the ends of each size's range.
  std::vector<size_row> anchors_among(const std::vector<size_row>& declared, const std::vector<size_row>& rows) const {
    std::vector<size_row> served;
    std::ranges::copy_if(declared, std::back_inserter(served), config_.serves);
    std::set<size_row> chosen(rows.begin(), rows.end());
    if (served.size() <= most_anchors) chosen.insert(served.begin(), served.end());
    for (std::size_t i = 0; i < domain_->specs.size() && !served.empty(); ++i) {
      const auto by_size = [i](const size_row& each) { return std::pair(each[i], volume_of(each)); };
      chosen.insert({std::ranges::min(served, {}, by_size), std::ranges::max(served, {}, by_size)});
    }
    std::vector<size_row> anchors(chosen.begin(), chosen.end());
    std::ranges::stable_sort(anchors, std::greater{}, volume_of);
    return anchors;
  }

  /// A fallback serves no declared size, but may serve those beside them.
  std::vector<size_row> centres_among(std::vector<size_row> anchors) const {
    if (anchors.empty()) {
      anchors = affordable_;
      std::ranges::stable_sort(anchors, std::greater{}, volume_of);
    }
    if (anchors.size() <= 3) return anchors;
    return {anchors.front(), anchors[anchors.size() / 2], anchors.back()};
  }

  void add(const size_row& sizes, size_kind kind) {
    if (const auto known = kinds_.find(sizes); known != kinds_.end()) {
      known->second = std::min(known->second, kind);
    } else if (config_.valid(sizes) && config_.serves(sizes)) {
      kinds_.emplace(sizes, kind);
    }
  }

  /// From `value` on in `direction`, the first at which the config is valid while the other sizes stay.
  std::optional<size_row> valid_from(size_row sizes, std::size_t place, std::int64_t value, int direction) const {
    for (int step = 0; step <= 1024 && value >= 1 && value <= domain_->specs[place].most; ++step) {
      sizes[place] = value;
      if (config_.valid(sizes)) return sizes;
      value += direction;
    }
    return std::nullopt;
  }

  /// Where valid() rejects the value, the nearest that it allows on either side take its place.
  void vary(const size_row& sizes, std::size_t place, std::int64_t value, size_kind kind) {
    for (const int direction : {-1, 1}) {
      if (const std::optional<size_row> found = valid_from(sizes, place, value, direction)) add(*found, kind);
    }
  }

  /// Moves every free size to its `target`, as far as valid() allows.
  size_row moved(size_row sizes, const std::function<std::int64_t(std::size_t place)>& target) const {
    size_row all = sizes;
    for (const std::size_t place : free_)
      all[place] = std::clamp<std::int64_t>(target(place), 1, domain_->specs[place].most);
    if (config_.valid(all)) return all;
    // A second pass frees the sizes that valid() ties to a later one.
    for (int pass = 0; pass < 2; ++pass) {
      for (const std::size_t place : free_) {
        std::optional<size_row> found = valid_from(sizes, place, all[place], -1);
        if (!found) found = valid_from(sizes, place, all[place], 1);
        sizes = found.value_or(sizes);
      }
    }
    return sizes;
  }

  /// Primes, which fit no tile. They differ, since equal sizes would hide a swap of two.
  size_row ragged_below(const size_row& centre, std::int64_t ceiling) const {
    std::vector<std::int64_t> primes(centre.size());
    for (const std::size_t place : free_) {
      std::int64_t prime = prime_up_to(std::min(centre[place] - 1, ceiling));
      while (prime > 3 && std::ranges::count(primes, prime) > 0) prime = prime_up_to(prime - 1);
      primes[place] = prime;
    }
    return moved(centre, [&](std::size_t place) { return primes[place]; });
  }

  void add_near(const size_row& centre) {
    for (const std::size_t place : free_) {
      const auto [lowest, highest] =
          std::ranges::minmax(domain_->declared, {}, [&](const size_row& each) { return each[place]; });
      for (const std::int64_t value : {prime_up_to(centre[place] - 1), std::int64_t{1}, lowest[place]})
        vary(centre, place, value, size_kind::near);
      vary(centre, place, highest[place], size_kind::other);
      // An index or a count of tiles that is too narrow shows only above the tuned size.
      if (centre[place] < INT64_MAX / 4)
        vary(ragged_below(centre, small_size), place, 2 * centre[place] + 1, size_kind::near);
    }
  }

  /// Each value of an exact size may take a path of its own through the kernel.
  void add_exact_variants(const std::vector<size_row>& anchors) {
    for (const size_row& anchor : anchors) {
      add(ragged_below(anchor, 300), size_kind::other);
      for (const std::int64_t value : {1, 2, 3})
        add(moved(anchor, [=](std::size_t) { return value; }), size_kind::other);
    }
  }

  /// Each size takes every telling value: while the others stay, while they are small, and together with them.
  void add_around(const std::vector<size_row>& centres) {
    const std::set<std::int64_t> common = telling_values();
    for (const size_row& centre : centres) {
      const size_row small = ragged_below(centre, small_size);
      for (const std::size_t place : free_) {
        const std::int64_t own = std::min<std::int64_t>(centre[place], INT64_MAX / 4);
        std::set<std::int64_t> values = common;
        values.insert({own - 1, own + 1, own / 3, own / 2 + 1, own + own / 2, 2 * own, 2 * own + 1, 3 * own + 1});
        for (const std::int64_t value : values) {
          if (value > std::max(4 * own, past_16_bits)) break;
          vary(centre, place, value, size_kind::other);
          vary(small, place, value, size_kind::other);
          add(moved(centre, [=](std::size_t) { return value; }), size_kind::other);
        }
      }
    }
  }

  /// Small values, powers of two, and whole multiples of what may be tiles, with their neighbours.
  std::set<std::int64_t> telling_values() const {
    std::set<std::int64_t> values = {6, 10, 11, 12, 13, 24, 48, 96, 100, 192, 300, 384, 1000, 1100, 3000};
    const auto add_with_neighbours = [&](std::int64_t value) { values.insert({value - 1, value, value + 1}); };
    for (std::int64_t power = 2; power <= std::int64_t{1} << 40; power *= 2) add_with_neighbours(power);
    for (const std::int64_t tile : possible_tiles()) {
      for (const std::int64_t count : {1, 2, 3}) add_with_neighbours(count * tile);
    }
    return values;
  }

  std::set<std::int64_t> possible_tiles() const {
    constexpr std::int64_t largest = 1 << 20;
    std::vector<std::int64_t> factors;
    std::ranges::copy_if(config_.values, std::back_inserter(factors),
                         [](std::int64_t each) { return each > 1 && each <= largest; });
    std::set<std::int64_t> all(factors.begin(), factors.end());
    std::int64_t product = 1;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      product = std::min(product * factors[i], largest);
      for (std::size_t j = 0; j < i; ++j) all.insert(factors[i] * factors[j]);
    }
    all.insert(product);
    return all;
  }

  /// The other sizes go from the smallest up. Of too many, a share that their values alone decide stays.
  std::vector<planned_size> ordered() const {
    const double most_volume = std::max(4 * domain_->tuned_volume, 2.0 * past_16_bits);
    std::vector<planned_size> plan;
    for (const auto& [sizes, kind] : kinds_) {
      if (kind != size_kind::other || volume_of(sizes) <= most_volume)
        plan.push_back({sizes, kind, domain_->declared.contains(sizes)});
    }
    const auto lot = [](const planned_size& each) {
      const std::uint64_t drawn = std::accumulate(each.sizes.begin(), each.sizes.end(), std::uint64_t{0}, random_bits);
      return std::tuple(each.kind, volume_of(each.sizes) > 8, drawn);
    };
    std::ranges::stable_sort(plan, {}, lot);
    while (plan.size() > most_sizes && plan.back().kind == size_kind::other) plan.pop_back();
    std::ranges::stable_sort(plan, {}, [](const planned_size& each) {
      return std::pair(each.kind, each.kind == size_kind::declared ? -volume_of(each.sizes) : volume_of(each.sizes));
    });
    return plan;
  }

  const size_domain* domain_;
  served_config config_;
  std::vector<std::size_t> free_;     // the places of the sizes that may vary
  std::vector<size_row> affordable_;  // of the declared sizes
  std::vector<size_row> larger_;
  std::map<size_row, size_kind> kinds_;
};

}  // namespace warptune::detail
