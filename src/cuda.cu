#include <warptune/detail/backends/cuda/definitions.cuh>
