#include <cstdio>

#include "probes_tuned.hpp"

int main() {
  constexpr probe_config chosen = probes_tuned::flags::lookup({}, {4096}).config;
  std::printf("passes=%d quarter=%d\n", chosen.passes, chosen.quarter);
}
