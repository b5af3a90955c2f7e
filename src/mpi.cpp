#include <warptune/detail/cluster/mpi_relay.hpp>
