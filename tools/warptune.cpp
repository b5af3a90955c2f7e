// The warptune command: all that needs no tuner and no device.
#include <warptune/detail/cli/diff_command.hpp>
#include <warptune/detail/cli/exchange_commands.hpp>
#include <warptune/detail/cli/inspect_command.hpp>
#include <warptune/detail/cli/lookup_command.hpp>
#include <warptune/detail/cli/occupancy_command.hpp>
#include <warptune/detail/cli/pool_command.hpp>
#include <warptune/detail/cli/prune_command.hpp>
#include <warptune/detail/cli/records_commands.hpp>
#include <warptune/detail/cli/replay_command.hpp>
#include <warptune/detail/cli/report_commands.hpp>
#include <warptune/detail/cli/resolve_command.hpp>

int main(int argc, char** argv) {
  using namespace warptune::detail;
  return run_program(
      "Works with occupancy, compiled kernels, tuning records, benchmarks and allocation traces. tune and bench are "
      "commands of your own tuner.",
      {occupancy_command(), inspect_command(), emit_from_records_command(), lookup_command(), diff_command(),
       merge_command(), resolve_command(), prune_command(), import_command(), export_command(), replay_command(),
       compare_command(), check_command(), hotspots_command(), report_command(), pool_command()},
      argc, argv);
}
