// Writes the rules of learned tables, and the code that asks them.
#pragma once

#include <warptune/detail/table/header_names.hpp>

namespace warptune::detail {

// As with the code of header_logic.hpp, any change to this needs a new number in its names.
inline constexpr std::string_view header_rules_code =
    R"text(struct rule_size {  // products of sizes are doubles, so they cannot overflow
  std::int64_t value;
  constexpr operator double() const { return static_cast<double>(value); }
  constexpr double tiles(std::int64_t tile) const { return static_cast<double>(value / tile + (value % tile != 0)); }
  constexpr bool divisible_by(std::int64_t divisor) const { return value % divisor == 0; }
};
template <class Sizes> constexpr std::size_t bucket_of(const Sizes& at, std::size_t count) {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i != at.size(); ++i) hash = (hash + static_cast<std::uint64_t>(at[i])) * 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>((hash >> 32) * count >> 32);
}
// A hash table of the exceptions' places, counted from 1. Most buckets are empty, so most calls read one.
template <class Exception, std::size_t Count> constexpr auto buckets_of(const std::array<Exception, Count>& exceptions) {
  std::array<std::uint32_t, 8 * Count + 1> places{};
  for (std::uint32_t place = 0; place != Count; ++place) {
    std::size_t bucket = bucket_of(exceptions[place].at, places.size());
    while (places[bucket] != 0) bucket = (bucket + 1) % places.size();
    places[bucket] = place + 1;
  }
  return places;
}
template <const auto& Exceptions> inline constexpr auto buckets = buckets_of(Exceptions);
// The row that an exception gives, or else the rule.
template <const auto& Exceptions, class Sizes, class Rule>
WARPTUNE_TABLE_6_FLATTEN constexpr std::size_t ruled_row([[maybe_unused]] const Sizes& at, const Rule& rule) {
  if constexpr (!Exceptions.empty()) {
    constexpr std::size_t count = buckets<Exceptions>.size();
    for (std::size_t bucket = bucket_of(at, count); buckets<Exceptions>[bucket] != 0; bucket = bucket + 1 == count ? 0 : bucket + 1) {
      const auto& exception = Exceptions[buckets<Exceptions>[bucket] - 1];
      bool same = true;
      for (std::size_t i = 0; i != at.size(); ++i) same &= exception.at[i] == at[i];
      if (same) return exception.row;
    }
  }
  return rule();
}
)text";

inline bool has_rule(const kernel_table& table) {
  return std::ranges::any_of(table.devices, [](const device_table& each) { return each.learned.has_value(); });
}

/// The sizes `at` as the members of a rule.
inline std::string rule_sizes(const kernel_schema& schema) {
  std::vector<std::string> members;
  members.reserve(schema.sizes.size());
  for (const std::string& each : schema.sizes) members.push_back(fmt::format("{{at.{}}}", identifier(each)));
  return number_list(members);
}

/// A rule names the rows of its own device, so that no other device's change touches it.
class rule_writer {
 public:
  rule_writer(const kernel_schema& schema, const size_rule& rule, const std::vector<served_size>& exceptions)
      : schema_(&schema), rule_(&rule), exceptions_(&exceptions) {}

  /// As the rule of a learned table, whose rows have the name `rows`.
  std::string text(const std::string& rows) const {
    return fmt::format(R"(// The row that serves at any sizes. Where its config cannot run, the nearest row stands in.
{}// The tuned sizes at which another row is faster than the rule's.
{})",
                       rule("rule_" + rows), exceptions("exceptions_" + rows, "row"));
  }

  /// The sizes are members, since parameters could be unused.
  std::string rule(const std::string& name) const {
    std::vector<std::string> sizes;
    std::ranges::transform(schema_->sizes, std::back_inserter(sizes), identifier);
    return fmt::format(R"(template <class RuleSize> struct {} {{
  RuleSize {};
  constexpr std::size_t operator()() const {{
{}  }}
}};
)",
                       name, joined(sizes, ", "), branch(0, "    "));
  }

  /// `answer` says what a rule's result means.
  std::string exceptions(const std::string& name, std::string_view answer) const {
    std::string lines;
    for (const served_size& each : *exceptions_)
      lines += fmt::format("    {{{}, /*{}=*/{}}},\n", size_initialiser(*schema_, each.sizes), answer, each.member);
    std::string initialiser = "{}";
    if (!lines.empty()) initialiser = "{{\n" + lines + "}}";
    return fmt::format("inline constexpr std::array<table_exception, {}> {}{};\n", exceptions_->size(), name,
                       initialiser);
  }

 private:
  std::string product(const std::vector<size_term>& terms) const {
    std::vector<std::string> factors;
    factors.reserve(terms.size());
    for (const size_term& each : terms) {
      std::string factor = identifier(schema_->sizes[each.size]);
      if (each.tile > 1) factor += fmt::format(".tiles({})", each.tile);
      factors.push_back(std::move(factor));
    }
    return joined(factors, " * ");
  }

  /// A whole number of five digits or more gets digit separators.
  static std::string limit_literal(double limit) {
    const bool is_whole = limit == std::floor(limit) && limit < 1e15;
    if (!is_whole) return fmt::format("{}", limit);
    const auto number = static_cast<std::int64_t>(limit);
    if (limit < 1e4) return std::to_string(number);
    return replaced(grouped(number), ",", "'");
  }

  std::string condition(const size_test& test) const {
    if (test.divisor > 0) return fmt::format("{}.divisible_by({})", product({{test.left.front().size}}), test.divisor);
    std::string text = fmt::format("{} <= {}", product(test.left), limit_literal(test.limit));
    if (!test.right.empty()) text += " * " + product(test.right);
    return text;
  }

  std::string branch(std::size_t at, const std::string& indent) const {
    const size_rule& rule = *rule_;
    if (rule[at].is_leaf()) return fmt::format("{}return {};\n", indent, rule[at].config);
    std::string yes;
    if (rule[at + 1].is_leaf()) {
      yes = branch(at + 1, "");
    } else {
      yes = "{\n" + branch(at + 1, indent + "  ") + indent + "}\n";
    }
    return fmt::format("{}if ({}) {}{}", indent, condition(rule[at].test), yes, branch(rule[at].otherwise, indent));
  }

  const kernel_schema* schema_;
  const size_rule* rule_;
  const std::vector<served_size>* exceptions_;
};

}  // namespace warptune::detail
