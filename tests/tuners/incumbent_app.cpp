// For each size given, prints the block of each kernel of tune_incumbent, and whether that is the heuristic's.
#include <cstdio>
#include <cstdlib>

#include "incumbent_tuned.hpp"

namespace tuned = incumbent_tuned;

template <class Choice>
void show(const Choice& found, const char* end) {
  const bool is_kept = found.matched == tuned::listed::level::heuristic;
  std::printf("%s %d%s", is_kept ? "kept" : "own", found.config.block, end);
}

static_assert(tuned::keyed::lookup<float, 2>({90, "NVIDIA H100"}, {5000}).config.block == 2);

int main(int count, char** arguments) {
  if (tuned::listed::lookup({90, "NVIDIA H100"}, {10'000}).config.block != 3) return 1;
  for (int i = 1; i < count; ++i) {
    const int n = std::atoi(arguments[i]);
    show(tuned::listed::lookup({}, {n}), ", ");
    show(tuned::learned::lookup({}, {n}), ", ");
    show(tuned::keyed::lookup<int, 2>({}, {n}), ", ");
    show(tuned::keyed::lookup<float>({}, {16}, {n}), "\n");
  }
}
