#include "grid_limits.hpp"

int blocks_for(int n, int block) {
  const int needed = (n + block - 1) / block;
  return needed < most_blocks ? needed : most_blocks;
}
