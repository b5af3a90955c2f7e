#include <cstdio>

#include "sum_tuned.hpp"

int main() {
  const float x[] = {1, 2, 3};
  sum_tuned::dispatch({}, {.n = 3}, [&]<sum_config C>() {
    float total = 0;
    sum<C>(&total, x, 3);
    std::printf("repeats=%d total=%g\n", C.repeats, static_cast<double>(total));
  });
}
