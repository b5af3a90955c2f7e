// A host kernel of which some variants do not compile, and that reads a variable which the problem sets.
#pragma once

struct flaky_config {
  int id = 0;
};

inline float flaky_gain = 0;

template <int Id>
[[gnu::noinline]] void flaky_assembly() {
  if constexpr (Id == 5) asm volatile("no_such_instruction");  // the assembler's error names no template
}

template <flaky_config C>
void flaky(float* y) {
  static_assert(C.id != 2 && C.id != 7, "this id is unlucky");
  flaky_assembly<C.id>();
  *y = flaky_gain;
}
