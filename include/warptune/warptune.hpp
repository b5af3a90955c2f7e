// All that a tuner file includes: spaces, problems, and the macros that declare a kernel.
#pragma once

#include <warptune/shape.hpp>
#include <warptune/tuner/registry.hpp>

// A body that forgets its `return` would be undefined behaviour, so it must not be a mere warning.
#if defined(__NVCC__) && defined(__CUDACC__)
#define WARPTUNE_DETAIL_REQUIRE_RETURN _Pragma("nv_diag_error 940")
#else
#define WARPTUNE_DETAIL_REQUIRE_RETURN _Pragma("GCC diagnostic error \"-Wreturn-type\"")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPTUNE_DETAIL_DECLARE(name, space, ...)                                                               \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") struct warptune_kernel_##name { \
    static constexpr auto declared = space;                                                                     \
    template <class carrier>                                                                                    \
    static constexpr auto function() {                                                                          \
      [[maybe_unused]] constexpr auto config = carrier::value;                                                  \
      __VA_ARGS__                                                                                               \
    }                                                                                                           \
    static ::warptune::detail::checked_call<warptune_kernel_##name> describe(::warptune::problem&);             \
  };                                                                                                            \
  _Pragma("GCC diagnostic pop") [[maybe_unused]] static const bool warptune_registered_##name =                 \
      ::warptune::detail::register_kernel<warptune_kernel_##name>(#name, __FILE__, WARPTUNE_DETAIL_COMPILER);   \
  WARPTUNE_DETAIL_REQUIRE_RETURN                                                                                \
  ::warptune::detail::checked_call<warptune_kernel_##name> warptune_kernel_##name::describe

/// Declares the function template `name` for tuning over `space`. It takes the config as `template <Config C>`, or as
/// `template <class C>` and reads `C::value`. A body follows: `(warptune::problem& p) { ... return p.launch(...); }`.
#define WARPTUNE_KERNEL(name, space)                                                   \
  WARPTUNE_DETAIL_DECLARE(                                                             \
      name, space, if constexpr (requires {                                            \
                                   ::warptune::detail::names_function(&name<carrier>); \
                                 }) { return &name<carrier>; } else { return &name<config>; })

/// Declares any other template for tuning, under `name`. The last argument names the instantiation, and may use the
/// constant `config` or the type `carrier`: `WARPTUNE_KERNEL_AS(sgemm, space, gemm<float, config.bm, config.bn>)`.
#define WARPTUNE_KERNEL_AS(name, space, ...) WARPTUNE_DETAIL_DECLARE(name, space, return &__VA_ARGS__;)
// NOLINTEND(bugprone-macro-parentheses)
