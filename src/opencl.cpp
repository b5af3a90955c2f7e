#include <warptune/detail/backends/opencl/definitions.hpp>
