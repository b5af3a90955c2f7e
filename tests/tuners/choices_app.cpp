// Prints what the header of tune_choices.cpp dispatches to at each size. It is C++17.
#include <cstdio>
#include <vector>

#include "choices_tuned.hpp"

int main() {
  for (const int n : {10, 100, 1000, 3}) {
    const std::vector<int> x(static_cast<std::size_t>(n), 21);
    std::vector<int> y(x.size());
    choices_tuned::dispatch(
        {}, {n},
        [&](auto c, choices::tiled_config chosen) {
          choices::tiled<decltype(c)::value.block>(y.data(), x.data(), n, chosen.passes);
          std::printf("tiled %d %d", decltype(c)::value.block, chosen.passes);
        },
        [&](auto c) {
          int partial[decltype(c)::value.parts];
          choices::split<decltype(c)>(y.data(), partial, decltype(c)::value.parts, x.data(), n);
          std::printf("split %d", decltype(c)::value.parts);
        },
        [&](auto) {
          choices::library(n, x.data(), y.data());
          std::printf("library");
        });
    std::printf(" is %zu, gives %d\n", choices_tuned::lookup({}, {n}).config.index(), y.back());
  }
}
