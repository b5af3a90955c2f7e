#include <warptune/tune.hpp>

int main(int argc, char** argv) { return warptune::run(argc, argv); }
