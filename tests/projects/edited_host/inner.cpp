#include "inner_limits.hpp"

int clamped(int value) { return value < inner_limit ? value : inner_limit; }
