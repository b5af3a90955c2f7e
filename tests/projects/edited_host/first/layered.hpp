#include_next <layered.hpp>
