// The look-up for all sizes at once: it cuts a range into parts that each get one answer, for one cause.
//
// It takes the steps of table/lookup.hpp and table/departures.hpp, and a property test compares them. It passes over
// a rule's exceptions, which are single points.
#pragma once

#include <warptune/detail/diff/given_config.hpp>
#include <warptune/detail/diff/range_of_sizes.hpp>

namespace warptune::detail {

struct served_range {
  range_of_sizes range;
  given_config config;
};

class range_lookup {
 public:
  range_lookup(const kernel_table& table, const device_info& device, std::size_t most_parts)
      : table_(&table), device_(&device), near_(devices_near(table, device)), most_parts_(most_parts) {}

  /// Nothing if there would be too many parts.
  std::optional<std::vector<served_range>> parts_of(const range_of_sizes& range) {
    parts_.clear();
    if (has_heuristic(*table_)) {
      ask_departures(range);
    } else {
      ask_device(range, 0);
    }
    if (is_full()) return std::nullopt;
    return std::move(parts_);
  }

 private:
  using entry_list = std::vector<const table_entry*>;

  bool is_full() const { return parts_.size() > most_parts_; }

  given_config config_at(std::size_t place) const { return {.values = table_->configs[place].values}; }

  void serve(const range_of_sizes& range, const std::vector<size_box>& boxes, const given_config& config) {
    for (const size_box& each : boxes) {
      if (auto part = part_in(range, each)) parts_.push_back({.range = std::move(*part), .config = config});
    }
  }

  void ask_departures(const range_of_sizes& range) {
    std::vector<size_box> kept = {range.box};
    if (const device_table* tuned = departing_device(*table_, *device_)) {
      for (const listed_departure& each : tuned->departures) {
        for (const range_of_sizes& part : take_out(kept, range, each.supported))
          depart(part, *tuned, each.entry, table_->configs[each.incumbent].values);
      }
      if (tuned->learned && tuned->learned->departure) {
        for (const range_of_sizes& part : take_out(kept, range, tuned->learned->departure->supported))
          ask_both_rules(part, *tuned);
      }
    }
    serve(range, kept, heuristic_of(*table_));
  }

  void ask_both_rules(const range_of_sizes& range, const device_table& tuned) {
    const learned_table& learned = tuned.learned.value();
    for (const ruled_range& part : leaves_of(learned.departure.value().rule, range)) {
      if (part.leaf == 0) {
        serve(part.range, {part.range.box}, heuristic_of(*table_));
      } else {
        for (const ruled_range& each : leaves_of(learned.rule, part.range)) depart(each.range, tuned, each.leaf, {});
      }
    }
  }

  /// The entry serves where its config can run, and elsewhere the heuristic stays.
  void depart(const range_of_sizes& range, const device_table& tuned, std::size_t entry, const fields& beaten) {
    const std::size_t config = tuned.entries[entry].config;
    const ranked_device near{.tuned = &tuned, .rank = is_same_device(*device_, tuned.device) ? 0 : 1};
    const given_config served{.values = table_->configs[config].values, .beaten = beaten};
    serve(range, serve_within(range, boxes_of(config, near), served), heuristic_of(*table_));
  }

  /// Gives the boxes that are left.
  std::vector<size_box> serve_within(const range_of_sizes& range, const std::vector<size_box>& reach,
                                     const given_config& config) {
    std::vector<size_box> unserved = {range.box};
    for (const size_box& each : reach) {
      for (range_of_sizes& part : take_out(unserved, range, each))
        parts_.push_back({.range = std::move(part), .config = config});
    }
    return unserved;
  }

  /// `turn` is a place in `near_`.
  void ask_device(const range_of_sizes& range, std::size_t turn) {
    if (turn == near_.size()) return parts_.push_back({.range = range, .config = config_at(0)});
    const device_table& tuned = *near_[turn].tuned;
    entry_list entries;
    for (const table_entry& each : tuned.entries) entries.push_back(&each);
    if (!tuned.learned) return ask_entries(range, turn, entries);
    for (const ruled_range& each : leaves_of(tuned.learned->rule, range))
      offer(each.range, turn, entries, entries[each.leaf]->config);
  }

  void ask_entries(const range_of_sizes& range, std::size_t turn, const entry_list& entries) {
    if (is_full()) return;
    if (entries.empty()) return ask_device(range, turn + 1);
    if (const std::optional<size_box> slice = exact_slice(range.box, entries)) {
      std::vector<size_box> boxes = boxes_around(range.box, *slice);
      boxes.push_back(*slice);
      for (const size_box& box : boxes) {
        if (const auto part = part_in(range, box)) ask_entries(*part, turn, entries);
      }
      return;
    }
    const entry_list rivals = contenders_in(range.box, entries);
    for (const table_entry* each : rivals) {
      if (const auto cell = cell_of(*each, range, rivals)) offer(*cell, turn, entries, each->config);
    }
  }

  /// The config serves where it can run, and elsewhere the nearest of the other entries is asked.
  void offer(const range_of_sizes& range, std::size_t turn, entry_list entries, std::size_t config) {
    const std::vector<size_box> unserved = serve_within(range, boxes_of(config, near_[turn]), config_at(config));
    std::erase_if(entries, [&](const table_entry* each) { return each->config == config; });
    for (const size_box& open : unserved) {
      if (const auto part = part_in(range, open)) ask_entries(*part, turn, entries);
    }
  }

  std::vector<size_box> boxes_of(std::size_t config, const ranked_device& near) const {
    const std::vector<int>& only_on = table_->configs[config].only_on;
    if (!only_on.empty() && std::ranges::count(only_on, device_->arch) == 0) return {};
    const auto reach = near.tuned->reaches.find(config);
    if (reach == near.tuned->reaches.end()) return {size_box::everything(table_->schema.sizes.size())};
    const launch_region* region = region_for(reach->second.regions, device_->arch, near.rank == 0);
    return region != nullptr ? region->boxes : std::vector<size_box>{};
  }

  /// A slice of the box in which an exact size matches an entry. Nothing once no entry matches only a part of the box.
  std::optional<size_box> exact_slice(size_box box, const entry_list& entries) const {
    for (std::size_t i = 0; i < box.least.size(); ++i) {
      if (!table_->schema.is_exact(i) || box.least[i] == box.most[i]) continue;
      for (const table_entry* each : entries) {
        if (each->sizes[i] < box.least[i] || each->sizes[i] > box.most[i]) continue;
        box.least[i] = box.most[i] = each->sizes[i];
        return box;
      }
    }
    return std::nullopt;
  }

  /// In a box that `exact_slice` leaves whole. Of two entries at one distance, the earlier serves.
  nearer_condition beats(const table_entry& entry, const table_entry& rival, const size_box& box) const {
    // What an entry's exact sizes add to its distance is the same in all of the box.
    const auto penalty = [&](const table_entry& each) {
      std::int64_t distance = size_distance(table_->schema, each.sizes, box.least);
      for (std::size_t i = 0; i < box.least.size(); ++i)
        distance -= std::abs(fixed_log(each.sizes[i]) - fixed_log(box.least[i]));
      return distance;
    };
    const std::int64_t tie = &rival < &entry ? 1 : 0;
    return {.nearest = entry.sizes, .rival = rival.sizes, .margin = penalty(entry) - penalty(rival) + tie};
  }

  /// Leaves out the entries that lose in all of the box to the one nearest its corner, which keeps long lists quick.
  entry_list contenders_in(const size_box& box, entry_list entries) const {
    const table_entry* local = std::ranges::min(
        entries, {}, [&](const table_entry* each) { return size_distance(table_->schema, each->sizes, box.least); });
    std::erase_if(entries, [&](const table_entry* each) {
      return each != local && truth_in(box, beats(*each, *local, box)) == box_truth::never;
    });
    return entries;
  }

  /// Where the entry is the nearest. Its neighbours come first, since they settle most of the other rivals.
  std::optional<range_of_sizes> cell_of(const table_entry& entry, const range_of_sizes& range,
                                        entry_list rivals) const {
    std::erase(rivals, &entry);
    std::ranges::sort(rivals, {}, [&](const table_entry* each) {
      return std::pair(size_distance(table_->schema, each->sizes, entry.sizes), each);
    });
    std::optional<range_of_sizes> cell = range;
    for (const table_entry* rival : rivals) {
      if (cell) cell = part_where(std::move(*cell), beats(entry, *rival, range.box));
    }
    return cell;
  }

  const kernel_table* table_;
  const device_info* device_;
  std::vector<ranked_device> near_;
  std::size_t most_parts_;
  std::vector<served_range> parts_;
};

}  // namespace warptune::detail
