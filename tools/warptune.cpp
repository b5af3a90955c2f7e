// The warptune command: all that needs no tuner and no device.
#include "records_commands.hpp"

int main(int argc, char** argv) {
  using namespace warptune::detail;
  return run_program("Works with warptune's records.", {emit_from_records_command(), merge_command()}, argc, argv);
}
