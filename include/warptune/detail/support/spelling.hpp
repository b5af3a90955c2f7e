// The compiler's own spelling of a type, a constant or a variable, which generated code needs.
#pragma once

namespace warptune::detail {

// Each gives a signature that ends in "= SPELLING]". The engine cuts it out with spelled().
template <class T>
const char* signature_of_type() {
  return __PRETTY_FUNCTION__;
}

template <auto Value>
const char* signature_of_value() {
  return __PRETTY_FUNCTION__;
}

template <auto& Variable>
const char* signature_of_variable() {
  return __PRETTY_FUNCTION__;
}

}  // namespace warptune::detail
