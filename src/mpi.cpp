#include <warptune/cluster/mpi_relay.hpp>
