// A sound tuner. Tests define one of these macros as a mistake, and read the compiler's complaint.
#include <warptune/warptune.hpp>

#ifndef VALUES
#define VALUES {1, 2}
#endif
#ifndef RULE
#define RULE [](config c) { return c.size > 0; }
#endif
#ifndef BODY
#define BODY return p.call(p.output<float>(1), 1)
#endif

struct with_smem {
  int grid;
  int block;
  int smem;
};

struct with_typo {
  int grid;
  int block;
  int shraed;
};

struct constructed {
  constructed() {}
  int grid = 1;
  int block = 1;
  int bytes = 0;
};

struct with_extra {
  int grid;
  int block;
  int shared_bytes;
  int tiles_per_row;
};

struct with_own : with_smem {
  static constexpr bool has_own_members = true;
};

struct config {
  signed char size = 1;
};

template <config C>
void kernel(float* y, int n) {
  *y = static_cast<float>(n * C.size);
}

constexpr auto space = warptune::space(warptune::param("size", &config::size, VALUES)).where(RULE);

WARPTUNE_KERNEL(kernel, space)(warptune::problem& p) { BODY; }
