// The list of a program's kernels, which is warptune's only global state.
#pragma once

#include <warptune/detail/registration/binding.hpp>
#include <warptune/space/detail/check.hpp>

namespace warptune::detail {

template <class Function>
void names_function(Function* /*function*/) {}

/// Takes a function or a pointer to one. `Carrier` only puts the check of the call off until there is a config.
template <class Carrier, class Function>
constexpr Function* one_function_or_a_cast_overload(Function* function) {
  return function;
}

template <class Carrier>
constexpr refused_function refuse_expression() {
  static_assert(never<Carrier>,
                "warptune: the expression must name one function for every config; choose among overloads with a cast, "
                "as in static_cast<void (*)(float*, int)>(kernel<config.block>).");
  return nullptr;
}

/// What a kernel's macro says of its own place.
struct kernel_origin {
  const char* name;
  const char* file;
  const char* compiler;
  const char* macro_file = nullptr;      // null unless the kernel is written with macros
  const char* key_parameters = nullptr;  // a family's template parameters in parentheses, as the user wrote them
};

struct registered_kernel : kernel_origin {
  space_view (*space)();
  std::vector<variant> (*variants)();
  void (*describe)(problem&);
  bool on_demand;
  const char* declaration_signature;
  const char* function_signature;
  const char* expression;           // the instantiation as the user wrote it; empty if it is the template `name`
  const char* space_text = "";      // the space as the user wrote it
  std::vector<key_view> keys = {};  // of a family's member
  std::vector<registered_kernel> alternatives = {};  // each as a kernel without a body

  // A member that awaits its compile has its own keys, and all else of the family's first member.
  const char* awaited_family = nullptr;  // the signature of the family's struct
  std::size_t combination = 0;           // of the family's keys

  bool is_compiled() const { return awaited_family == nullptr; }
};

inline std::vector<registered_kernel>& registered_kernels() {
  static std::vector<registered_kernel> kernels;
  return kernels;
}

#define WARPTUNE_DETAIL_TEXT(x) #x
#define WARPTUNE_DETAIL_VERSION(a, b, c) WARPTUNE_DETAIL_TEXT(a) "." WARPTUNE_DETAIL_TEXT(b) "." WARPTUNE_DETAIL_TEXT(c)
#ifdef __clang__
#define WARPTUNE_DETAIL_HOST_COMPILER \
  "clang " WARPTUNE_DETAIL_VERSION(__clang_major__, __clang_minor__, __clang_patchlevel__)
#else
#define WARPTUNE_DETAIL_HOST_COMPILER "gcc " WARPTUNE_DETAIL_VERSION(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__)
#endif
#ifdef __NVCC__
#define WARPTUNE_DETAIL_COMPILER                                              \
  "nvcc " WARPTUNE_DETAIL_VERSION(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, \
                                  __CUDACC_VER_BUILD__) ", " WARPTUNE_DETAIL_HOST_COMPILER
#else
#define WARPTUNE_DETAIL_COMPILER WARPTUNE_DETAIL_HOST_COMPILER
#endif

template <class Declaration, bool FamilyOnDemand = false>
registered_kernel registration_of(const kernel_origin& origin, void (*describe)(problem&)) {
  return {origin,
          &view_space<Declaration>,
          &instantiate_all<Declaration, FamilyOnDemand>,
          describe,
          compiled_on_demand<Declaration, FamilyOnDemand>(),
          signature_of_type<Declaration>(),
          signature_of_type<function_of<Declaration>>(),
          Declaration::warptune_expression,
          Declaration::warptune_space_text};
}

template <class Declaration>
bool register_kernel(const kernel_origin& origin) {
  if constexpr (check_space<Declaration>())
    registered_kernels().push_back(registration_of<Declaration>(origin, [](problem& p) { Declaration::describe(p); }));
  return true;
}

}  // namespace warptune::detail
