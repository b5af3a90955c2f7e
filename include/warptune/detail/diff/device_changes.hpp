// Lays two look-ups of one device over each other, and lists where their configs differ.
#pragma once

#include <warptune/detail/diff/change_reason.hpp>
#include <warptune/detail/diff/gain.hpp>
#include <warptune/detail/diff/range_sample.hpp>
#include <warptune/detail/diff/served_ranges.hpp>

namespace warptune::detail {

/// All sizes at which one config gave way to another, for one reason.
struct config_change {
  kernel_id kernel = {};
  device_info device = {};
  std::optional<given_config> before = {};  // nothing on a side that lacks the kernel
  std::optional<given_config> after = {};
  change_reason reason = {};
  std::vector<std::string> size_names = {};
  size_box all_sizes = {};                  // those that were compared
  std::vector<range_of_sizes> ranges = {};  // none where only the source can tell them
  std::vector<size_row> excepted = {};      // inside the ranges, and no part of this change
  std::vector<size_row> tuned = {};         // on this device, and part of this change
  size_row example = {};
  std::optional<config_gain> gain = {};

  bool covers(const size_row& sizes) const {
    return std::ranges::any_of(ranges, [&](const range_of_sizes& each) { return each.holds(sizes); }) &&
           !std::ranges::binary_search(excepted, sizes);
  }
};

struct device_diff {
  std::vector<config_change> changes = {};  // those with the most tuned sizes first
  std::size_t undecided_ranges = 0;         // too thin to tell whether they hold any size
  bool is_at_tuned_sizes_only = false;      // the look-ups had too many ranges
};

class device_differ {
 public:
  /// If both sides have the kernel, it has the same sizes on both. Otherwise `one_sided` is each change's reason.
  device_differ(const device_sides& sides, change_reason one_sided) : sides_(&sides), one_sided_(std::move(one_sided)) {
    for (const kernel_version* side : {sides.before, sides.after}) {
      if (side != nullptr) note_sizes(side->table);
    }
    for (const size_row& each : tuned_) {
      if (recorded_change_at(each)) points_.insert(each);
    }
  }

  device_diff run() && {
    std::optional<std::vector<piece>> pieces = overlay();
    made_.is_at_tuned_sizes_only = !pieces;
    if (pieces) {
      pieces_ = std::move(*pieces);
      for (piece& each : pieces_) classify(each);
      std::erase_if(pieces_, [](const piece& each) { return each.is_empty; });
      for (std::size_t place = 0; place < made_.changes.size(); ++place) merge_ranges(place);
    } else {
      points_.insert(tuned_.begin(), tuned_.end());
    }
    for (const size_row& each : points_) add_point(each);
    for (config_change& each : made_.changes) finish(each);
    std::ranges::stable_sort(made_.changes, [](const config_change& a, const config_change& b) {
      return a.tuned.size() != b.tuned.size() ? a.tuned.size() > b.tuned.size() : a.example < b.example;
    });
    return std::move(made_);
  }

 private:
  static constexpr std::size_t most_pieces = 20'000;

  struct piece {
    range_of_sizes range;
    bool differs = true;
    bool is_empty = false;
    std::optional<std::size_t> change = {};
  };

  /// A size of 0 means that there is no work, unless the size is exact or is tuned at 0.
  void note_sizes(const kernel_table& table) {
    size_names_ = table.schema.sizes;
    all_sizes_.least.resize(size_names_.size(), 1);
    all_sizes_.most.resize(size_names_.size(), size_box::unbounded);
    for (const ranked_device& near : devices_near(table, sides_->device)) {
      for (const size_row& sizes : tuned_sizes(*near.tuned)) {
        if (is_named_alike(near.tuned->device, sides_->device)) tuned_.insert(sizes);
        for (std::size_t i = 0; i < sizes.size(); ++i) {
          if (sizes[i] == 0 || table.schema.is_exact(i)) all_sizes_.least[i] = 0;
        }
      }
      if (!near.tuned->learned) continue;
      for (const served_size& each : near.tuned->learned->exceptions) points_.insert(each.sizes);
      if (const std::optional<departure_rule>& departure = near.tuned->learned->departure)
        points_.insert(departure->exceptions.begin(), departure->exceptions.end());
    }
  }

  std::optional<std::vector<piece>> overlay() const {
    const kernel_table& first = (sides_->before != nullptr ? sides_->before : sides_->after)->table;
    const auto parts = range_lookup(first, sides_->device, most_pieces).parts_of({.box = all_sizes_});
    if (!parts) return std::nullopt;
    std::vector<piece> pieces;
    if (sides_->before == nullptr || sides_->after == nullptr) {
      for (const served_range& each : *parts) pieces.push_back({.range = each.range});
      return pieces;
    }
    const kernel_table& second = sides_->after->table;
    range_lookup lookup(second, sides_->device, most_pieces);
    for (const served_range& before : *parts) {
      auto inner = lookup.parts_of(before.range);
      if (!inner || pieces.size() > most_pieces) return std::nullopt;
      for (served_range& after : *inner)
        pieces.push_back({.range = std::move(after.range), .differs = before.config.key() != after.config.key()});
    }
    return pieces;
  }

  void classify(piece& part) {
    if (!part.differs) return;
    const range_sample sample = sample_of(part.range, points_);
    if (sample.sizes) part.change = change_at(*sample.sizes);
    assert(!sample.sizes || part.change);
    if (sample.is_undecided) ++made_.undecided_ranges;
    part.is_empty = !sample.sizes && !sample.is_undecided;
  }

  config_change blank_at(const size_row& sizes) const {
    return {.device = sides_->device,
            .reason = one_sided_,
            .size_names = size_names_,
            .all_sizes = all_sizes_,
            .example = sizes};
  }

  /// A change that lies in what the heuristic gives, which only two sides of records can show.
  std::optional<config_change> recorded_change_at(const size_row& sizes) const {
    if (sides_->before == nullptr || sides_->after == nullptr) return std::nullopt;
    const fields* old_choice = recorded_choice(sides_->before->table, sides_->device.arch, sizes);
    const fields* new_choice = recorded_choice(sides_->after->table, sides_->device.arch, sizes);
    if (old_choice == nullptr || new_choice == nullptr || !tuned_.contains(sizes)) return std::nullopt;
    const fields& before = *known_config(sides_->before->table, sides_->device, sizes);
    const fields& after = *known_config(sides_->after->table, sides_->device, sizes);
    if (is_same_config(before, after)) return std::nullopt;
    config_change found = blank_at(sizes);
    found.before = given_config{.values = before};
    found.after = given_config{.values = after};
    found.reason = {"heuristic_changed", "the heuristic gives another config"};
    if (is_same_config(*old_choice, *new_choice))
      found.reason = {"replaced", "the heuristic's config cannot run on one of the sides, so the table serves there"};
    return found;
  }

  /// What the real look-ups show at these sizes.
  std::optional<config_change> found_at(const size_row& sizes) const {
    config_change found = blank_at(sizes);
    if (sides_->before != nullptr) found.before = served_at(sides_->before->table, sides_->device, sizes);
    if (sides_->after != nullptr) found.after = served_at(sides_->after->table, sides_->device, sizes);
    if (!found.before || !found.after) return found;
    if (found.before->key() == found.after->key()) return recorded_change_at(sizes);
    found.reason = reason_finder(*sides_, sizes).find();
    return found;
  }

  /// The place of that change, which is added if it is new.
  std::optional<std::size_t> change_at(const size_row& sizes) {
    std::optional<config_change> found = found_at(sizes);
    if (!found) return std::nullopt;
    const std::tuple key(found->before.value_or(given_config{}).key(), found->after.value_or(given_config{}).key(),
                         found->reason);
    const auto [place, is_new] = places_.try_emplace(key, made_.changes.size());
    if (is_new) made_.changes.push_back(std::move(*found));
    return place->second;
  }

  /// Two ranges become one where a range that spans both meets no piece of another kind.
  void merge_ranges(std::size_t place) {
    const auto is_pure = [&](const range_of_sizes& range) {
      return std::ranges::none_of(
          pieces_, [&](const piece& each) { return each.change != place && may_overlap(range, each.range); });
    };
    std::vector<range_of_sizes> own;
    for (const piece& each : pieces_) {
      if (each.change == place) own.push_back(each.range);
    }
    std::vector<range_of_sizes>& merged = made_.changes[place].ranges;
    if (const range_of_sizes whole = std::accumulate(own.begin(), own.end(), own.front(), span_of); is_pure(whole))
      own = {whole};
    for (range_of_sizes& range : own) {
      const auto joins = [&](const range_of_sizes& other) {
        return touch(range.box, other.box) && is_pure(span_of(range, other));
      };
      for (auto other = std::ranges::find_if(merged, joins); other != merged.end();
           other = std::ranges::find_if(merged, joins)) {
        range = span_of(range, *other);
        merged.erase(other);
      }
      merged.push_back(std::move(range));
    }
  }

  static bool touch(const size_box& a, const size_box& b) {
    for (std::size_t i = 0; i < a.least.size(); ++i) {
      if (a.least[i] - 1 > b.most[i] || b.least[i] - 1 > a.most[i]) return false;
    }
    return true;
  }

  /// Points come in order, so each list of exceptions is sorted.
  void add_point(const size_row& sizes) {
    const std::optional<std::size_t> own = change_at(sizes);
    for (std::size_t place = 0; place < made_.changes.size(); ++place) {
      config_change& change = made_.changes[place];
      const bool is_covered = change.covers(sizes);
      if (place == own && !is_covered) change.ranges.push_back(range_of_sizes::only(sizes));
      if (place != own && is_covered) change.excepted.push_back(sizes);
    }
  }

  void finish(config_change& change) const {
    std::ranges::copy_if(tuned_, std::back_inserter(change.tuned),
                         [&](const size_row& each) { return change.covers(each); });
    if (!change.tuned.empty()) change.example = change.tuned.front();
    // Wide ranges that hold tuned sizes say the most, and so come first.
    std::ranges::stable_sort(change.ranges, {}, [&](const range_of_sizes& range) {
      const auto held = std::ranges::count_if(change.tuned, [&](const size_row& each) { return range.holds(each); });
      return std::tuple(range.box.least == range.box.most, -held, range.box.least);
    });
    if (change.before && change.after)
      change.gain = gain_finder(*sides_, *change.before, *change.after).over(change.tuned);
  }

  const device_sides* sides_;
  change_reason one_sided_;
  std::vector<std::string> size_names_;
  size_box all_sizes_;
  std::set<size_row> tuned_;
  std::set<size_row> points_;  // compared one by one: the exceptions of rules, and recorded choices that differ
  std::vector<piece> pieces_;
  std::map<std::tuple<std::string, std::string, change_reason>, std::size_t> places_;
  device_diff made_;
};

}  // namespace warptune::detail
