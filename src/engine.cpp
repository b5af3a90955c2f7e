// The whole engine as one file, for builds without CMake.
#include "parts/loops.cpp"
#include "parts/results.cpp"
#include "parts/tuning.cpp"
