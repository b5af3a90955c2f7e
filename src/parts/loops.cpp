// The loops in which the engine spends its own time: the search strategies, learning a rule, digests of machine code,
// and the host's fills and checks.
#include <warptune/detail/backends/host/traits.ipp>
#include <warptune/detail/machine_code/digests.ipp>
#include <warptune/detail/rule/learn.ipp>
#include <warptune/detail/rule/next.ipp>
#include <warptune/detail/search/choose.ipp>
