#include <warptune/opencl/definitions.hpp>
