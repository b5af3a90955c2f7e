// Functions in an object file of their own, which differ only in their names or in the tables that they read.
#pragma once

namespace own {

int squares(int index);
int squares_again(int index);
int cubes(int index);

}  // namespace own
