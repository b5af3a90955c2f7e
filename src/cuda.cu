#include <warptune/cuda/definitions.cuh>
