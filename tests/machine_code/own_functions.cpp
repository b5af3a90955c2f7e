#include "own_functions.hpp"

namespace own {

const int first_table[] = {0, 1, 4, 9};
const int second_table[] = {0, 1, 4, 9};
const int third_table[] = {0, 1, 8, 27};

int squares(int index) { return first_table[index]; }
int squares_again(int index) { return second_table[index]; }
int cubes(int index) { return third_table[index]; }

}  // namespace own
