// Checks the call that a body returns against the kernel's parameters, and erases its types.
#pragma once

#include <warptune/detail/registration/member_keys.hpp>
#include <warptune/detail/registration/variants.hpp>
#include <warptune/problem/problem.hpp>

namespace warptune::detail {

// Defined once for each program, by the files in src/.
const backend_traits& host_traits();
const backend_traits& cuda_traits(bool per_thread_streams);

/// How a kernel reaches its backend. A kernel's macro chooses another way by overloading `warptune_binding_of`.
template <bool PerThreadStreams>
struct cuda_binding {
  static constexpr bool has_host_functions = true;
  static const backend_traits& traits() { return cuda_traits(PerThreadStreams); }

  /// Stands in for the kernel: converts the arguments as a call would, and hands their addresses to the backend.
  template <class... Parameters>
  struct launcher {
    const frame* now;
    void operator()(Parameters... arguments) const {
      void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
      now->launch(*now, pointers);
    }
  };
};

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
cuda_binding<true> warptune_binding_of(const void* declaration);
#else
cuda_binding<false> warptune_binding_of(const void* declaration);
#endif

template <class Function>
struct signature;

template <class Result, class... Parameters, bool NoThrow>
struct signature<Result (*)(Parameters...) noexcept(NoThrow)> {
  static constexpr std::size_t count = sizeof...(Parameters);

  template <class Binding>
  using launcher = typename Binding::template launcher<Parameters...>;
};

template <class Config, class Keys>
void bind_valid(description& described) {
  constexpr bool takes_keys = size_count<keyed_valid_caller<Keys>, Config>() >= 0;
  using caller = std::conditional_t<takes_keys, keyed_valid_caller<Keys>, valid_caller>;
  constexpr int count = size_count<caller, Config>();
  if constexpr (count >= 0) {
    described.valid_takes_keys = takes_keys;
    described.valid_sizes = count;
    described.valid = [](const void* config, const std::int64_t* sizes) -> bool {
      return call_with_sizes<Config>(caller{}, config, sizes, std::make_index_sequence<count>{});
    };
  }
}

/// Only its address matters.
template <class T>
inline char type_mark = 0;

template <class Config, class Shape>
void bind_shape(description& described, const Shape& shape_for) {
  constexpr int count = size_count<Shape, Config>();
  static_assert(count >= 0,
                "warptune: launch needs a shape function first, which takes the config and then the problem's sizes.");
  if constexpr (count >= 0) {
    described.shape_sizes = count;
    described.shape_type = &type_mark<Shape>;
    described.shape_has_state = !std::is_pointer_v<Shape> && !std::is_empty_v<Shape>;
    if constexpr (std::is_pointer_v<Shape>) described.shape_function = reinterpret_cast<entry_point>(shape_for);
    described.shape_for = [shape_for](const void* config, const std::int64_t* sizes) {
      const auto given = call_with_sizes<Config>(shape_for, config, sizes, std::make_index_sequence<count>{});
      static_assert(launch_shape<decltype(given)>, "warptune: a shape function must return a warptune::shape.");
      return to_shape(given);
    };
  }
}

/// What a kernel's body returns. Converting to it is what checks the arguments.
template <class Declaration, class Keys = no_keys>
struct checked_call {
  template <call_kind Kind, class Shape, class... Arguments, class Own = Declaration>
    requires std::is_same_v<function_of<Own>, refused_function>
  checked_call(pending_call<Kind, Shape, Arguments...>&& /*pending*/) {}

  template <call_kind Kind, class Shape, class... Arguments>
  checked_call(const pending_call<Kind, Shape, Arguments...>& pending) {
    using function = function_of<Declaration>;
    using config = typename decltype(Declaration::declared)::config;
    constexpr bool counted = signature<function>::count == sizeof...(Arguments);
    constexpr bool typed = std::is_invocable_v<function, resolved<Arguments>...>;
    static_assert(counted, "warptune: the number of arguments differs from the number of the kernel's parameters.");
    static_assert(typed || !counted,
                  "warptune: an argument does not convert to the kernel's parameter; a buffer<T> is passed as T*.");
    description& described = *pending.owner;
    using binding = decltype(warptune_binding_of(static_cast<const Declaration*>(nullptr)));
    static_assert(binding::has_host_functions || Kind == call_kind::kernel,
                  "warptune: this kind of kernel can only be launched, so its body returns launch().");
    bind_valid<config, Keys>(described);
    if constexpr (Kind == call_kind::host_function) {
      described.traits = &host_traits();
    } else {
      described.traits = &binding::traits();
    }
    if constexpr (typed && Kind == call_kind::kernel) {
      using launcher = typename signature<function>::template launcher<binding>;
      bind_shape<config>(described, pending.shape_for);
      described.call = [arguments = pending.arguments](const frame& now) {
        return call_for_status(launcher{&now}, arguments, now);
      };
    } else if constexpr (typed && std::is_same_v<Shape, returns_launch>) {
      constexpr bool launchable = is_launch<std::invoke_result_t<function, resolved<Arguments>...>>;
      static_assert(
          launchable,
          "warptune: with enqueue_prepared, a candidate returns a function that takes the stream or nothing.");
      if constexpr (launchable) {
        described.prepare = [arguments = pending.arguments](const frame& now) {
          return bind_launch(call_resolved(reinterpret_cast<function>(now.function), arguments, now));
        };
      }
    } else if constexpr (typed) {
      described.call = [arguments = pending.arguments](const frame& now) {
        return call_for_status(reinterpret_cast<function>(now.function), arguments, now);
      };
    }
  }

  template <class... Calls>
  checked_call(const pending_alternatives<Calls...>& /*pending*/) {
    static_assert(never<Calls...>, "warptune: one_of is for a kernel that is declared with WARPTUNE_ALTERNATIVES.");
  }
};

}  // namespace warptune::detail
