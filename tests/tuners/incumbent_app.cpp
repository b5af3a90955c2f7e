// For each size given, prints whether the listed kernel keeps its heuristic, and the block of each kernel.
#include <cstdio>
#include <cstdlib>

#include "incumbent_tuned.hpp"

namespace tuned = incumbent_tuned;

static_assert(tuned::keyed::lookup<float, 2>({90, "NVIDIA H100"}, {5000}).config.block == 2);

int main(int count, char** arguments) {
  if (tuned::listed::lookup({90, "NVIDIA H100"}, {10'000}).config.block != 3) return 1;
  for (int i = 1; i < count; ++i) {
    const int n = std::atoi(arguments[i]);
    const auto listed = tuned::listed::lookup({}, {n});
    std::printf("%s %d %d %d %d\n", listed.matched == tuned::listed::level::heuristic ? "kept" : "own",
                listed.config.block, tuned::learned::lookup({}, {n}).config.block,
                tuned::keyed::lookup<int, 2>({}, {n}).config.block,
                tuned::keyed::lookup<float>({}, {16}, {n}).config.block);
  }
}
