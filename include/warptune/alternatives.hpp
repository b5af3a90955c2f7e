// Declares one table that chooses among different kernels. A tuner includes this in place of warptune.hpp.
#pragma once

#include <warptune/warptune.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#include <warptune/detail/registration/alternatives.hpp>
#pragma GCC diagnostic pop

namespace warptune {

/// The space of an alternative that has no parameters, such as a library's call. Give it an empty struct of its own as
/// `Config` if it needs a `valid`.
template <class Config = std::monostate>
  requires std::is_empty_v<Config>
constexpr auto space() {
  return detail::basic_space<Config, detail::pack<>, detail::pack<>, detail::every_architecture>{};
}

}  // namespace warptune

// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
// Expands to `macro(context..., item...)` for each of up to eight items. The context and each item are in parentheses.
#define WARPTUNE_DETAIL_APPLY(macro, ...) macro(__VA_ARGS__)
#define WARPTUNE_DETAIL_ONE(macro, context, item) \
  WARPTUNE_DETAIL_APPLY(macro, WARPTUNE_DETAIL_UNPACK context, WARPTUNE_DETAIL_UNPACK item)
#define WARPTUNE_DETAIL_EACH(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_2(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_2(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_3(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_3(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_4(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_4(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_5(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_5(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_6(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_6(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_7(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_7(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(WARPTUNE_DETAIL_EACH_8(m, c, __VA_ARGS__))
#define WARPTUNE_DETAIL_EACH_8(m, c, item, ...) WARPTUNE_DETAIL_ONE(m, c, item) __VA_OPT__(::warptune::detail::at_most_eight_alternatives)

#define WARPTUNE_DETAIL_ALTERNATIVE(head, name, alternative, space, ...) \
  WARPTUNE_DETAIL_DECLARE(head, name##_##alternative, space, #__VA_ARGS__, WARPTUNE_DETAIL_RETURN_FUNCTION(__VA_ARGS__))
#define WARPTUNE_DETAIL_ALTERNATIVE_NAME(name, alternative, ...) #alternative,
#define WARPTUNE_DETAIL_WITHOUT_KEYS(kernel) kernel
#define WARPTUNE_DETAIL_ALTERNATIVE_TYPE(type_of, name, alternative, ...) , type_of(warptune_kernel_##name##_##alternative)
#define WARPTUNE_DETAIL_JOINED(type_of, name, ...)                                      \
  ::warptune::detail::alternatives<warptune_names_##name                                \
      WARPTUNE_DETAIL_EACH(WARPTUNE_DETAIL_ALTERNATIVE_TYPE, (type_of, name), __VA_ARGS__)>
#define WARPTUNE_DETAIL_ALTERNATIVES(head, name, ...)                                   \
  WARPTUNE_DETAIL_EACH(WARPTUNE_DETAIL_ALTERNATIVE, (head, name), __VA_ARGS__)          \
  struct warptune_names_##name {                                                        \
    static constexpr const char* names[] = {                                            \
        WARPTUNE_DETAIL_EACH(WARPTUNE_DETAIL_ALTERNATIVE_NAME, (name), __VA_ARGS__)};   \
  };

/// Declares one table, `name`, that chooses among alternatives. Each is `(name, space, instantiation)`, as for
/// `WARPTUNE_KERNEL_AS`. A body follows, and returns `p.one_of(...)` with a call for each:
/// `WARPTUNE_ALTERNATIVES(sum, (tiled, tiles, sum_tiled<config>), (library, warptune::space(), cub_sum))`.
#define WARPTUNE_ALTERNATIVES(name, ...)                                                            \
  WARPTUNE_DETAIL_ALTERNATIVES((), name, __VA_ARGS__)                                               \
  struct warptune_kernel_##name : WARPTUNE_DETAIL_JOINED(WARPTUNE_DETAIL_WITHOUT_KEYS, name, __VA_ARGS__) { \
    static ::warptune::detail::checked_call<warptune_kernel_##name> describe(::warptune::problem&); \
  };                                                                                                \
  WARPTUNE_DETAIL_BODY(name, nullptr)

/// The same for each member of a family. `members` and `keys` are as for `WARPTUNE_FAMILY`.
#define WARPTUNE_FAMILY_OF_ALTERNATIVES(name, members, keys, ...)                                   \
  WARPTUNE_DETAIL_ALTERNATIVES((template <WARPTUNE_DETAIL_UNPACK keys>), name, __VA_ARGS__)         \
  WARPTUNE_DETAIL_FAMILY(name, members, keys,                                                       \
                         (WARPTUNE_DETAIL_JOINED(WARPTUNE_DETAIL_WITH_KEYS, name, __VA_ARGS__)))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
