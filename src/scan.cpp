#include <warptune/build/scan_main.hpp>
