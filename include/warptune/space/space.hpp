// A constexpr parameter space over the user's own struct.
#pragma once

#include <warptune/detail/support/pack.hpp>
#include <warptune/space/detail/constant_kind.hpp>
#include <warptune/space/param.hpp>

namespace warptune {
namespace detail {

inline constexpr std::size_t most_parameters = 32;

template <class Predicate>
struct constraint {
  std::uint32_t reads;  // one bit for each parameter that the predicate may look at
  Predicate allows;
};

struct every_architecture {
  template <class Config>
  constexpr bool operator()(const Config& /*config*/, int /*arch*/) const {
    return true;
  }
};

/// The type behind `warptune::space`. A row is a config written as one integer for each parameter.
template <class Config, class Parameters, class Constraints, class Architectures>
struct basic_space {
  using config = Config;
  static constexpr std::size_t parameter_count = Parameters::size;

  Parameters parameters;
  Constraints constraints;
  Architectures builds_for;
  Config defaults;
  bool compiled_on_demand = false;
  constant_kind constant = constant_kind::none;

  /// Keeps the configs for which `predicate(config)` holds.
  template <class Predicate>
  constexpr auto where(Predicate predicate) const {
    static_assert(std::is_invocable_r_v<bool, Predicate, const Config&>,
                  "warptune: where(predicate) needs a predicate that takes the config and returns bool.");
    return with_constraint(~std::uint32_t{0}, predicate);
  }

  /// `where(&C::a, &C::b, predicate)` keeps the configs for which `predicate(a, b)` holds. Naming the members lets a
  /// large space drop whole families of configs at once.
  template <class Member, class... Rest>
    requires(sizeof...(Rest) > 0)
  constexpr auto where(Member Config::* first, Rest... rest) const {
    return where_members(make_pack(first, rest...), std::make_index_sequence<sizeof...(Rest)>{});
  }

  /// Compiles a config only for the architectures for which `predicate(config, arch)` holds; sm_90a is 90.
  template <class Predicate>
  constexpr auto only_on(Predicate predicate) const {
    static_assert(std::is_invocable_r_v<bool, Predicate, const Config&, int>,
                  "warptune: only_on(predicate) needs a predicate that takes the config and an architecture.");
    static_assert(std::is_same_v<Architectures, every_architecture>, "warptune: call only_on once for a space.");
    return basic_space<Config, Parameters, Constraints, Predicate>{parameters, constraints,        predicate,
                                                                   defaults,   compiled_on_demand, constant};
  }

  /// Takes the tuned members of `chosen` as the default config, in place of the struct's default values.
  constexpr basic_space default_config(const Config& chosen) const {
    Config merged{};
    parameters.apply([&](const auto&... each) { (each.assign(merged, each.read(chosen)), ...); });
    return {parameters, constraints, builds_for, merged, compiled_on_demand, constant};
  }

  /// Compiles a variant only when a search asks for it. A space of over 512 variants does so anyway.
  constexpr basic_space on_demand() const { return {parameters, constraints, builds_for, defaults, true, constant}; }

  /// Tunes one config for all sizes, which device code can read as a constant of its target.
  constexpr basic_space per_target() const {
    return {parameters, constraints, builds_for, defaults, compiled_on_demand, constant_kind::with_ptx};
  }

  /// The same for an application whose code runs only on the generation that it was compiled for, as sm_90a code does.
  constexpr basic_space per_target_without_ptx() const {
    return {parameters, constraints, builds_for, defaults, compiled_on_demand, constant_kind::without_ptx};
  }

  /// Makes every parameter a run-time one.
  constexpr basic_space at_run_time() const {
    return {parameters.apply([](const auto&... each) { return make_pack(each.at_run_time()...); }),
            constraints,
            builds_for,
            defaults,
            compiled_on_demand,
            constant};
  }

  /// Whether `candidate` meets every constraint.
  constexpr bool allows(const Config& candidate) const {
    return constraints.apply([&](const auto&... each) { return (each.allows(candidate) && ...); });
  }

  /// The number of combinations before any constraint; saturates at 2^64 - 1.
  constexpr std::uint64_t raw_size() const {
    std::uint64_t total = 1;
    const auto grow = [&](std::uint64_t by) { total = by != 0 && total > UINT64_MAX / by ? UINT64_MAX : total * by; };
    parameters.apply([&](const auto&... each) { (grow(each.values.size()), ...); });
    return total;
  }

  constexpr bool is_all_run_time() const {
    return parameters.apply([](const auto&... each) { return (each.is_run_time() && ...); });
  }

  /// The combinations of the run-time parameters, or of the others.
  constexpr std::uint64_t points(bool run_time) const {
    return parameters.apply([&](const auto&... each) {
      return ((each.is_run_time() == run_time ? std::uint64_t{each.values.size()} : 1) * ... * 1);
    });
  }

  constexpr Config from_row(const std::int64_t* values) const {
    Config made{};
    parameters.apply([&](const auto&... each) { (each.assign(made, *values++), ...); });
    return made;
  }

  constexpr void to_row(const Config& given, std::int64_t* values) const {
    parameters.apply([&](const auto&... each) { ((*values++ = each.read(given)), ...); });
  }

  template <class Predicate>
  constexpr auto with_constraint(std::uint32_t reads, Predicate predicate) const {
    const auto more = constraints.apply(
        [&](const auto&... old) { return make_pack(old..., constraint<Predicate>{reads, predicate}); });
    return basic_space<Config, Parameters, std::remove_const_t<decltype(more)>, Architectures>{
        parameters, more, builds_for, defaults, compiled_on_demand, constant};
  }

  template <class Member>
  constexpr std::uint32_t bit_of(Member Config::* member) const {
    std::uint32_t bits = 0;
    std::uint32_t next = 1;
    const auto visit = [&]<class Parameter>(const Parameter& each) {
      if constexpr (std::is_same_v<typename Parameter::type, Member>) {
        if (each.member == member) bits |= next;
      }
      next <<= 1U;
    };
    parameters.apply([&](const auto&... each) { (visit(each), ...); });
    return bits;
  }

  template <class Arguments, std::size_t... Index>
  constexpr auto where_members(Arguments arguments, std::index_sequence<Index...> /*members*/) const {
    static_assert(
        std::is_invocable_v<decltype(item_at<sizeof...(Index)>(arguments)),
                            decltype(std::declval<const Config&>().*item_at<Index>(arguments))...>,
        "warptune: where(&C::a, &C::b, predicate) needs a predicate that takes those members' values, in order.");
    return with_constraint((bit_of(item_at<Index>(arguments)) | ...), [arguments](const Config& c) -> bool {
      return item_at<sizeof...(Index)>(arguments)(c.*item_at<Index>(arguments)...);
    });
  }
};

}  // namespace detail

/// The space of every combination of the parameters' values. The struct's default values are the default config.
template <class First, class... Rest>
  requires requires { typename First::config; }
constexpr auto space(First first, Rest... rest) {
  using config = typename First::config;
  static_assert((std::is_same_v<config, typename Rest::config> && ...),
                "warptune: every parameter of a space must be a member of the same struct.");
  static_assert(std::is_aggregate_v<config> && std::is_trivially_copyable_v<config>,
                "warptune: a config must be a plain struct, with public members and no constructor.");
  static_assert(sizeof...(Rest) < detail::most_parameters, "warptune: a space has at most 32 parameters.");
  return detail::basic_space<config, detail::pack<First, Rest...>, detail::pack<>, detail::every_architecture>{
      detail::make_pack(first, rest...), {}, {}, config{}};
}

}  // namespace warptune
