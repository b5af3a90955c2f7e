#include <warptune/detail/backends/cuda/backend.ipp>
