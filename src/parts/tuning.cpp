// What only a tuner needs: compiling, measuring, searching, and its commands.
#include <warptune/detail/cli/tuner_main.ipp>
#include <warptune/detail/engine/tune.ipp>
#include <warptune/detail/kernels/sources.ipp>
