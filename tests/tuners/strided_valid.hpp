#pragma once

#include "strided.hpp"

constexpr bool valid(strided_config c, int n) { return n % c.width == 0 && n < 1'000'000; }
