#include <warptune/detail/backends/opencl/traits.ipp>
