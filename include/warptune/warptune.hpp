// All that a tuner file includes: spaces, problems, and the macros that declare a kernel.
#pragma once

#if __cplusplus < 202002L
#error \
    "warptune: a tuner needs C++20, so compile this file with -std=c++20. Your kernels and application may stay C++17."
#else
// Templates are instantiated after the user's own names, such as an alias `config`, which their locals would shadow.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#include <warptune/detail/registration/members.hpp>
#include <warptune/shape.hpp>
#pragma GCC diagnostic pop
#endif

// Through this file, a build notices a new compiler at the same path, or new flags in a response file.
#if __has_include(<warptune_toolchain_mark.hpp>)
#include <warptune_toolchain_mark.hpp>
#endif

// A body that forgets its `return` would be undefined behaviour, so it must not be a mere warning.
#if defined(__NVCC__) && defined(__CUDACC__)
#define WARPTUNE_DETAIL_REQUIRE_RETURN _Pragma("nv_diag_error 940")
#else
#define WARPTUNE_DETAIL_REQUIRE_RETURN _Pragma("GCC diagnostic error \"-Wreturn-type\"")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
// WARPTUNE_VARIANTS_ONLY is defined while a tuner's file is compiled for its variants alone. Bodies then become
// templates that nothing instantiates, so their baselines cost no compile time.
#ifdef WARPTUNE_VARIANTS_ONLY
#define WARPTUNE_DETAIL_BODY(name, macro_file) \
  template <class>                             \
  auto warptune_body_##name
#define WARPTUNE_DETAIL_REGISTER_FAMILY(name, keys)
#else
#define WARPTUNE_DETAIL_REGISTER_FAMILY(name, keys)                \
  [[maybe_unused]] static const bool warptune_registered_##name =  \
      ::warptune::detail::register_family<warptune_family_##name>( \
          {#name, __FILE__, WARPTUNE_DETAIL_COMPILER, nullptr, #keys});
#define WARPTUNE_DETAIL_BODY(name, macro_file)                      \
  [[maybe_unused]] static const bool warptune_registered_##name =   \
      ::warptune::detail::register_kernel<warptune_kernel_##name>(  \
          {#name, __FILE__, WARPTUNE_DETAIL_COMPILER, macro_file}); \
  WARPTUNE_DETAIL_REQUIRE_RETURN                                    \
  ::warptune::detail::checked_call<warptune_kernel_##name> warptune_kernel_##name::describe
#endif

// `head` is in parentheses, and is empty or the head of a template.
// clang-format off
#define WARPTUNE_DETAIL_DECLARE(head, name, space, text, ...)                                         \
  _Pragma("GCC diagnostic push")                                                                      \
  _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                                      \
  WARPTUNE_DETAIL_UNPACK head struct warptune_kernel_##name {                                         \
    static constexpr auto declared = space;                                                           \
    static constexpr const char* warptune_space_text = #space;                                        \
    static constexpr const char* warptune_expression = text;                                          \
    template <class carrier>                                                                          \
    static constexpr auto function() {                                                                \
      [[maybe_unused]] constexpr auto config = carrier::value;                                        \
      __VA_ARGS__                                                                                     \
    }                                                                                                 \
    static ::warptune::detail::checked_call<warptune_kernel_##name> describe(::warptune::problem&);   \
  };                                                                                                  \
  _Pragma("GCC diagnostic pop")

// nvcc's requires-expressions reject some valid instantiations, so there the failed call itself has to name the cure.
#ifdef __NVCC__
#define WARPTUNE_DETAIL_RETURN_FUNCTION(...) \
  return ::warptune::detail::one_function_or_a_cast_overload<carrier>(__VA_ARGS__);
#else
#define WARPTUNE_DETAIL_RETURN_FUNCTION(...)                                                               \
  if constexpr (requires { ::warptune::detail::one_function_or_a_cast_overload<carrier>(__VA_ARGS__); }) { \
    return ::warptune::detail::one_function_or_a_cast_overload<carrier>(__VA_ARGS__);                      \
  } else {                                                                                                 \
    return ::warptune::detail::refuse_expression<carrier>();                                               \
  }
#endif
// clang-format on

/// Declares the function template `name` for tuning over `space`. It takes the config as `template <Config C>`, or as
/// `template <class C>` and reads `C::value`. A body follows: `(warptune::problem& p) { ... return p.launch(...); }`.
// clang-format off
#define WARPTUNE_KERNEL(name, space)                                                                        \
  WARPTUNE_DETAIL_DECLARE((), name, space, "",                                                              \
    if constexpr (requires { ::warptune::detail::names_function(&name<carrier>); }) {                       \
      return &name<carrier>;                                                                                \
    } else {                                                                                                \
      static_assert(requires { ::warptune::detail::names_function(&name<config>); },                        \
                    "warptune: the kernel must be template <Config C> or template <class C>, and accept "   \
                    "every config; declare any other template with WARPTUNE_KERNEL_AS, and an overloaded "  \
                    "one with a cast there.");                                                              \
      return &name<config>;                                                                                 \
    })                                                                                                      \
  WARPTUNE_DETAIL_BODY(name, nullptr)
// clang-format on

/// Declares any other template for tuning, under `name`. The last argument names the instantiation, and may use the
/// constant `config` or the type `carrier`: `WARPTUNE_KERNEL_AS(sgemm, space, gemm<float, config.bm, config.bn>)`.
/// It may also be a pointer to it, such as a cast that chooses among overloads.
#define WARPTUNE_KERNEL_AS(name, space, ...)                                                           \
  WARPTUNE_DETAIL_DECLARE((), name, space, #__VA_ARGS__, WARPTUNE_DETAIL_RETURN_FUNCTION(__VA_ARGS__)) \
  WARPTUNE_DETAIL_BODY(name, nullptr)

/// Declares the function `name`, which is no template. All its parameters are run-time ones, so nothing is compiled.
#define WARPTUNE_PLAIN_KERNEL(name, space) WARPTUNE_KERNEL_AS(name, (space).at_run_time(), name)

/// Declares the function `name` of `file`, which reads each parameter as a macro of the parameter's name. The last
/// argument is its type: `WARPTUNE_MACRO_KERNEL(add, space, "add.cu", void(float*, const float*, int))`.
#define WARPTUNE_MACRO_KERNEL(name, space, file, ...)                                                     \
  WARPTUNE_DETAIL_DECLARE((), name, (space).on_demand(), "", return ::std::add_pointer_t<__VA_ARGS__>{};) \
  WARPTUNE_DETAIL_BODY(name, file)

// In parentheses, `declaration` is that of one member. It gets that member's keys from WARPTUNE_DETAIL_WITH_KEYS.
// clang-format off
#define WARPTUNE_DETAIL_WITH_KEYS(kernel) decltype(::warptune::detail::with_keys<kernel>(Types{}, Values{}))
#define WARPTUNE_DETAIL_FAMILY(name, members, keys, declaration)                                                  \
  template <class warptune_call, WARPTUNE_DETAIL_UNPACK keys>                                                     \
  warptune_call warptune_body_##name(::warptune::problem&);                                                       \
  struct warptune_family_##name {                                                                                 \
    static constexpr auto declared = members;                                                                     \
    template <class Types, class Values>                                                                          \
    static WARPTUNE_DETAIL_UNPACK declaration declaration_of(Types, Values);                                      \
    template <class Call, class... Types, auto... Values>                                                         \
    static void describe(::warptune::problem& warptune_problem, ::warptune::detail::key_types<Types...>,          \
                         ::warptune::detail::key_values<Values...>) {                                             \
      warptune_body_##name<Call, Types..., Values...>(warptune_problem);                                          \
    }                                                                                                             \
  };                                                                                                              \
  WARPTUNE_DETAIL_REGISTER_FAMILY(name, keys)                                                                     \
  WARPTUNE_DETAIL_REQUIRE_RETURN                                                                                  \
  template <class warptune_call, WARPTUNE_DETAIL_UNPACK keys>                                                     \
  warptune_call warptune_body_##name

/// Declares a kernel for each member of the family `members`. `keys` are its template parameters in parentheses, which
/// the space, the instantiation and the body may use:
/// `WARPTUNE_FAMILY(attention, members, (class T, int Head), space, attend<T, Head, config>)`.
#define WARPTUNE_FAMILY(name, members, keys, space, ...)                                                          \
  WARPTUNE_DETAIL_DECLARE((template <WARPTUNE_DETAIL_UNPACK keys>), name, space, #__VA_ARGS__,                    \
                          WARPTUNE_DETAIL_RETURN_FUNCTION(__VA_ARGS__))                                           \
  WARPTUNE_DETAIL_FAMILY(name, members, keys, (WARPTUNE_DETAIL_WITH_KEYS(warptune_kernel_##name)))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
