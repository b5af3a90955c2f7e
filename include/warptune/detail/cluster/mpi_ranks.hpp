// Makes a tuner that mpirun or srun started into the coordinator, on rank 0, or else into an agent.
#pragma once

#include <warptune/detail/cluster/local_agents.hpp>

/// Defined by src/mpi.cpp, and absent from a tuner that was built without MPI.
extern "C" __attribute__((weak)) int warptune_mpi_relay(int ranks, const int* sockets, pid_t child);

namespace warptune::detail {

struct mpi_place {
  std::int64_t rank = 0;
  std::int64_t ranks = 1;
  std::size_t local = 0;  // the agents before it on its machine
};

/// From the launcher's variables, since the process has to fork before MPI starts.
inline mpi_place launched_place() {
  const auto first = [](std::initializer_list<const char*> names, std::int64_t fallback) {
    return number_in_environment(names).value_or(fallback);
  };
  const std::int64_t rank = first({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}, 0);
  const std::int64_t local = first({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}, 0);
  const std::int64_t coordinators =
      rank > 0 && rank == local ? 1 : 0;  // rank 0 is on this machine, and needs no device
  return {rank, first({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 1),
          static_cast<std::size_t>(local - coordinators)};
}

/// Returns only on rank 0, with a link to each other rank.
///
/// A process that has started MPI cannot safely fork, and a tuner forks all the time. So the launched process only
/// carries bytes between MPI and a child that does the work. It also outlives that child, so the job does too.
inline std::vector<agent_link> join_ranks(const mpi_place& place, const std::vector<registered_kernel>& registered,
                                          const run_options& options) {
  if (warptune_mpi_relay == nullptr) {
    refuse(
        "this is one of {} ranks, but the tuner was built without MPI; build with -DWARPTUNE_MPI=ON, or give each its "
        "--shard",
        place.ranks);
  }
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  std::vector<agent_link> links;
  std::vector<descriptor> relayed;
  std::vector<int> sockets(static_cast<std::size_t>(place.ranks), -1);
  for (std::size_t peer = place.rank == 0 ? 1 : 0; peer < (place.rank == 0 ? sockets.size() : 1); ++peer) {
    auto [ours, theirs] = connected_sockets();
    links.push_back({fmt::format("rank {}", peer), line_channel(std::move(ours))});
    sockets[peer] = relayed.emplace_back(std::move(theirs)).get();
  }
  if (const pid_t child = fork_bound_child(); child != 0) {
    links.clear();
    std::signal(SIGINT, SIG_IGN);
    ::_exit(warptune_mpi_relay(static_cast<int>(place.ranks), sockets.data(), child));
  }
  if (place.rank == 0) return links;
  relayed.clear();
  try {
    agent(std::move(links.front().channel), catalogue(registered, options.tuned_selection(), catalogue_use::measuring),
          options, place.local)
        .serve();
  } catch (const std::exception&) {
    ::_exit(1);  // rank 0 has the same mistake in its options, and says so
  }
  ::_exit(0);
}

}  // namespace warptune::detail
