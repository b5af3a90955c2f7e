#include <warptune/detail/cluster/mpi_relay.ipp>
