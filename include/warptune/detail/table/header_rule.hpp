// Writes the rules of learned tables, and the code that asks them.
#pragma once

#include <warptune/detail/table/header_data.hpp>
#include <warptune/detail/table/quality_text.hpp>

namespace warptune::detail {

// As with the texts of header_logic.hpp, any change to these needs a new number in their names.
inline constexpr std::string_view header_rule_types = R"text(#ifndef WARPTUNE_TABLE_4_RULE_TYPES
#define WARPTUNE_TABLE_4_RULE_TYPES
namespace warptune_table_4 {
struct rule_size {  // products of sizes are doubles, so they cannot overflow
  std::int64_t value;
  constexpr operator double() const { return static_cast<double>(value); }
  constexpr double tiles(std::int64_t tile) const { return static_cast<double>(value / tile + (value % tile != 0)); }
  constexpr bool divisible_by(std::int64_t divisor) const { return value % divisor == 0; }
};
template <std::size_t N> struct exception { std::array<std::int64_t, N> sizes; int config; };
}  // namespace warptune_table_4
#endif
)text";

inline constexpr std::string_view header_rule_logic = R"text(#ifndef WARPTUNE_TABLE_4_RULE_LOGIC
#define WARPTUNE_TABLE_4_RULE_LOGIC
namespace warptune_table_4 {

template <std::size_t N>
constexpr std::size_t bucket_of(const std::array<std::int64_t, N>& sizes, std::size_t buckets) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i != N; ++i) hash = (hash + static_cast<std::uint64_t>(sizes[i])) * 0x9e3779b97f4a7c15U;
  return (hash >> 32) * buckets >> 32;
}

// A hash table of the exceptions' places, counted from 1. Most buckets are empty, so most calls read one.
template <class Rows>
constexpr auto buckets_of(const Rows& rows) {
  std::array<std::uint32_t, 8 * std::tuple_size<Rows>::value + 1> buckets{};
  for (std::size_t row = 0; row != rows.size(); ++row) {
    std::size_t bucket = bucket_of(rows[row].sizes, buckets.size());
    while (buckets[bucket] != 0) bucket = bucket + 1 == buckets.size() ? 0 : bucket + 1;
    buckets[bucket] = static_cast<std::uint32_t>(row + 1);
  }
  return buckets;
}

template <const auto& Rows> inline constexpr auto buckets = buckets_of(Rows);

// The config of the exception at these sizes, or -1.
template <const auto& Rows, std::size_t N>
[[gnu::always_inline]] constexpr int excepted([[maybe_unused]] const std::array<std::int64_t, N>& sizes) {
  if constexpr (!Rows.empty()) {
    constexpr std::size_t count = buckets<Rows>.size();
    for (std::size_t bucket = bucket_of(sizes, count); buckets<Rows>[bucket] != 0; bucket = bucket + 1 == count ? 0 : bucket + 1) {
      const exception<N>& row = Rows[buckets<Rows>[bucket] - 1];
      bool same = true;
      for (std::size_t i = 0; i != N; ++i) same &= row.sizes[i] == sizes[i];
      if (same) return row.config;
    }
  }
  return -1;
}

}  // namespace warptune_table_4
#endif
)text";

/// At -O2 the calls to a rule would take a third of a look-up's time.
inline constexpr std::string_view always_inline = "[[gnu::always_inline]]\n";

inline bool has_rule(const kernel_table& table) {
  return std::ranges::any_of(table.devices, [](const device_table& each) { return each.learned.has_value(); });
}

class rule_writer {
 public:
  /// `place` is that of a device with a learned table.
  rule_writer(const kernel_table& table, std::size_t place)
      : table_(&table), place_(place), device_(&table.devices[place]) {}

  std::string data() const {
    const learned_table& learned = *device_->learned;
    std::string text = fmt::format("\n// {}: {}.\n", printable(device_text(device_->device)), extent_text(learned));
    for (const std::string& each : quality_lines(learned)) text += "// " + each + "\n";
    std::vector<std::string> parameters;
    parameters.reserve(table_->schema.sizes.size());
    for (const std::string& each : table_->schema.sizes)
      parameters.push_back("[[maybe_unused]] size_value " + identifier(each));
    text += fmt::format("{}constexpr int rule_{}({}) {{\n{}}}\n", always_inline, place_, joined(parameters, ", "),
                        branch(0, "  "));
    std::string rows;
    for (const served_size& each : learned.exceptions)
      rows += fmt::format("    {{{}, {}}},\n", number_list(each.sizes), config_of(each.member));
    return text + "\n// The tuned sizes at which another config is faster than the rule's.\n" +
           array_text(fmt::format("::warptune_table_4::exception<{}>", learned.sizes.size()),
                      fmt::format("exceptions_{}", place_), learned.exceptions.size(), rows);
  }

  /// The lines that ask the rule, and return its config if that is `usable`. `sizes` are expressions.
  std::string step(const std::vector<std::string>& sizes) const {
    return fmt::format(R"(      int ruled = ::warptune_table_4::excepted<exceptions_{0}, {1}>({2});
      if (ruled < 0) ruled = rule_{0}({{{3}}});
      if (usable(ruled)) return ruled;
)",
                       place_, sizes.size(), number_list(sizes), joined(sizes, "}, {"));
  }

 private:
  std::size_t config_of(std::size_t member) const { return device_->entries[member].config; }

  std::string product(const std::vector<size_term>& terms) const {
    std::vector<std::string> factors;
    factors.reserve(terms.size());
    for (const size_term& each : terms)
      factors.push_back(identifier(table_->schema.sizes[each.size]) +
                        (each.tile > 1 ? fmt::format(".tiles({})", each.tile) : ""));
    return joined(factors, " * ");
  }

  std::string condition(const size_test& test) const {
    if (test.divisor > 0) return fmt::format("{}.divisible_by({})", product({{test.left.front().size}}), test.divisor);
    const bool whole = test.limit == std::floor(test.limit) && test.limit < 1e15;
    return fmt::format("{} <= {}{}{}", product(test.left),
                       whole
                           ? replaced(grouped(static_cast<std::int64_t>(test.limit)), ",", test.limit < 1e4 ? "" : "'")
                           : fmt::format("{}", test.limit),
                       test.right.empty() ? "" : " * ", product(test.right));
  }

  std::string branch(std::size_t at, const std::string& indent) const {
    const size_rule& rule = device_->learned->rule;
    if (rule[at].is_leaf()) return fmt::format("{}return {};\n", indent, config_of(rule[at].config));
    const std::string yes =
        rule[at + 1].is_leaf() ? branch(at + 1, "") : "{\n" + branch(at + 1, indent + "  ") + indent + "}\n";
    return fmt::format("{}if ({}) {}{}", indent, condition(rule[at].test), yes, branch(rule[at].otherwise, indent));
  }

  const kernel_table* table_;
  std::size_t place_;
  const device_table* device_;
};

inline std::string rules_text(const kernel_table& table) {
  if (!has_rule(table)) return "";
  std::string text =
      "\n// A rule gives the config. Where that cannot run, the device's nearest entry stands in.\nusing size_value = "
      "::warptune_table_4::rule_size;\n";
  for (std::size_t place = 0; place < table.devices.size(); ++place) {
    if (table.devices[place].learned) text += rule_writer(table, place).data();
  }
  return text;
}

}  // namespace warptune::detail
