// The occupancy calculator, for use in constraints and static_asserts. It needs no CUDA.
#pragma once

#include <warptune/occupancy/calculator.hpp>
#include <warptune/occupancy/cliffs.hpp>
