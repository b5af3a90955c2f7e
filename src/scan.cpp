#include <warptune/detail/fingerprint/scan_main.hpp>
