// One tunable member of a config, and the values it may take.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <warptune/space/detail/stage.hpp>

namespace warptune {
namespace detail {

inline constexpr std::size_t most_values = 4096;

template <std::size_t Count>
struct value_list {
  std::int64_t values[Count];
  std::size_t count = Count;

  constexpr std::size_t size() const { return count; }
  constexpr std::int64_t operator[](std::size_t position) const { return values[position]; }
  constexpr bool repeats() const {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (values[i] == values[j]) return true;
      }
    }
    return false;
  }
};

struct progression {
  std::int64_t first = 0;
  std::int64_t step = 0;  // 0 doubles the value instead
  std::size_t count = 0;

  constexpr std::size_t size() const { return count; }
  constexpr std::int64_t operator[](std::size_t position) const {
    return step == 0 ? first << position : first + step * static_cast<std::int64_t>(position);
  }
  constexpr bool repeats() const { return false; }
};

template <class Config, class Member, class Values>
struct declared_parameter {
  using config = Config;
  using type = Member;

  const char* name;
  std::type_identity_t<Member Config::*> member;  // nvcc prints the plain spelling in a way that g++ warns about
  Values values;
  stage when = stage::compile_time;

  /// Says that the kernel gets this member only through its shape or arguments. Configs that differ only in such
  /// members share one compile, in which they have their default values.
  constexpr declared_parameter at_run_time() const { return {name, member, values, stage::launch}; }
  constexpr bool is_run_time() const { return when == stage::launch; }

  constexpr void assign(Config& target, std::int64_t value) const { target.*member = static_cast<Member>(value); }
  constexpr std::int64_t read(const Config& source) const { return static_cast<std::int64_t>(source.*member); }
  constexpr bool fits() const {
    const auto kept = [](std::int64_t value) {
      return static_cast<std::int64_t>(static_cast<Member>(value)) == value &&
             (value >= 0 || !std::is_unsigned_v<Member>);
    };
    for (std::size_t i = 0; i < values.size() && i < most_values; ++i) {
      if (!kept(values[i])) return false;
    }
    return true;
  }
};

}  // namespace detail

/// What a tunable member may be: an integer, a bool or an enum.
template <class T>
concept tunable = std::integral<T> || std::is_enum_v<T>;

/// `first`, `first + step`, ... up to and including `last`.
constexpr detail::progression range(std::int64_t first, std::int64_t last, std::int64_t step = 1) {
  if (step <= 0 || last < first) return {};
  return {first, step, static_cast<std::size_t>((last - first) / step) + 1};
}

/// Every power of two from `least` to `most`, both included.
constexpr detail::progression powers_of_two(std::int64_t least, std::int64_t most) {
  detail::progression powers;
  for (int bit = 0; bit < 63; ++bit) {
    const std::int64_t value = std::int64_t{1} << bit;
    if (value >= least && value <= most && powers.count++ == 0) powers.first = value;
  }
  return powers;
}

/// A member that takes the listed values. `name` is what records and the command line call it.
template <class Config, class Member, class Value, std::size_t Count>
constexpr auto param(const char* name, Member Config::* member, const Value (&values)[Count]) {
  static_assert(tunable<Member>, "warptune: a tuned member must be an integer, a bool or an enum.");
  static_assert(std::is_same_v<Member, Value> || (std::integral<Member> && std::integral<Value>),
                "warptune: list integers for an integer member, and its own enumerators for an enum.");
  detail::value_list<Count> list{};
  for (std::size_t i = 0; i < Count; ++i) list.values[i] = static_cast<std::int64_t>(values[i]);
  return detail::declared_parameter<Config, Member, detail::value_list<Count>>{name, member, list};
}

/// A member that takes the values of `range`, `powers_of_two` or `register_cliffs`.
template <class Config, class Member, class Values>
  requires requires(Values values) { values.repeats(); }
constexpr auto param(const char* name, Member Config::* member, Values values) {
  static_assert(std::integral<Member>, "warptune: range and powers_of_two need an integer member; list enum values.");
  return detail::declared_parameter<Config, Member, Values>{name, member, values};
}

/// A bool member that takes both values.
template <class Config>
constexpr auto param(const char* name, bool Config::* member) {
  return param(name, member, {false, true});
}

}  // namespace warptune
