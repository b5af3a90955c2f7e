#include <warptune/tuner/definitions.hpp>
