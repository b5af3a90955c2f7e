#include <warptune/detail/cli/definitions.hpp>
