// Gives a table rules, a heuristic and departures from it, all drawn from a seed.
#pragma once

#include <warptune/detail/support/random.hpp>
#include <warptune/detail/table/incumbents.hpp>

#include "sample_records.hpp"

/// As C++ for a kernel with the sizes n and flag.
inline constexpr const char* drawn_heuristic_code = R"(namespace my {
constexpr config choose(int arch, std::int64_t n, int) { return {32 << (arch / 10 + (n > 700) + (n > 50'000)) % 6}; }
})";

inline fields drawn_heuristic(int arch, const size_row& sizes) {
  const std::int64_t n = sizes.empty() ? 0 : sizes[0];
  return block_of(32 << (arch / 10 + (n > 700 ? 1 : 0) + (n > 50'000 ? 1 : 0)) % 6);
}

class drawn_rules {
 public:
  drawn_rules(random_source& random, const kernel_schema& schema) : random_(&random), names_(schema.sizes) {}

  size_row tuned_sizes() {
    size_row sizes;
    for (const std::string& name : names_)
      sizes.push_back(name == "flag" ? 1 + below(3) : (1 + 2 * below(2)) << below(12));
    return sizes;
  }

  void add_rule(device_table& device) {
    std::set<std::size_t> configs;
    std::erase_if(device.entries, [&](const table_entry& each) { return !configs.insert(each.config).second; });
    learned_table& learned = device.learned.emplace();
    learned.sizes = names_;
    add_branch(learned.rule, device.entries.size(), 0);
    for (const size_row& each : std::set{tuned_sizes(), tuned_sizes(), tuned_sizes()})
      learned.exceptions.push_back({.sizes = each, .member = random_->below(device.entries.size())});
    learned.tuned = learned.exceptions;
    for (const table_entry& each : device.entries) learned.tuned.push_back({.sizes = each.sizes});
  }

  /// The header does not know the block of 1,024, and that of 32 compiles only for some architectures.
  void add_departures(kernel_table& table) {
    schema_heuristic& heuristic = table.schema.heuristic.emplace(schema_heuristic{.function = "my::choose"});
    heuristic.add({.values = block_of(32), .only_on = {90}});
    for (const std::int64_t block : {64, 128, 256, 512}) heuristic.add({.values = block_of(block)});
    for (device_table& device : table.devices) {
      if (device.learned && below(6) != 0) device.learned->departure = departure();
      for (table_entry& each : device.entries) {
        const fields choice = drawn_heuristic(device.device.arch, each.sizes);
        if (each.is_reserve || device.estimated || choice == block_of(1024)) continue;
        heuristic.choices[{device.device.arch, each.sizes}] = heuristic.add({.values = choice});
        if (below(4) != 0) each.lead = 2;
      }
    }
    add_heuristic(table, {});
  }

 private:
  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_->below(limit)); }

  size_term any_term() { return {.size = random_->below(names_.size()), .tile = below(3) == 0 ? 64 : 1}; }

  void add_branch(size_rule& rule, std::size_t members, int depth) {
    const std::size_t own = rule.size();
    rule.push_back({.config = random_->below(members)});
    if (depth == 3 || below(5) == 0) return;
    size_test test{.left = {any_term()}, .limit = static_cast<double>(3 << below(14)) / 4};
    const std::int64_t kind = below(5);
    if (kind == 0) test = {.left = {{.size = test.left[0].size}}, .divisor = 2 << below(5)};
    if (kind == 1) test.left.push_back(any_term());
    if (const size_term other = any_term(); kind == 2 && other.size != test.left[0].size) test.right = {other};
    rule[own].test = test;
    add_branch(rule, members, depth + 1);
    rule[own].otherwise = rule.size();
    add_branch(rule, members, depth + 1);
  }

  departure_rule departure() {
    departure_rule made{.supported = size_box::everything(names_.size()), .rule = {}};
    made.supported.least[0] = below(20);
    if (below(4) != 0) made.supported.most[0] = 1'000 << below(10);
    add_branch(made.rule, 2, 0);
    for (const size_row& each : std::set{tuned_sizes(), tuned_sizes()}) {
      if (below(3) != 0) made.exceptions.push_back(each);
    }
    return made;
  }

  random_source* random_;
  std::vector<std::string> names_;
};
