#ifndef _WIN32
#error "This library is linked only on another platform."
#endif
