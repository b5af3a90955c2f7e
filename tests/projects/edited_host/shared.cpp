#include <cstdio>

int mixed(int value) {
  if (value < 0) std::fprintf(stderr, "%s: a value is negative\n", __FILE__);
  return value ^ 21;
}
