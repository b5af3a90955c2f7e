#include <warptune/fingerprint/scan_main.hpp>
