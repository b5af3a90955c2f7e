// The loops in which the engine spends its own time: the search strategies, and the host's fills and checks.
#include <warptune/detail/backends/host/traits.ipp>
#include <warptune/detail/search/choose.ipp>
