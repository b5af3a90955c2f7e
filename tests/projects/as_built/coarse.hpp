// It looks like an include guard, so a lean source leaves it out.
#ifndef COARSE
#define COARSE
#endif
