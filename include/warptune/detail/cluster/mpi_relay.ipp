// Carries bytes between a rank's sockets and MPI.
#pragma once

#include <mpi.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <list>
#include <string>
#include <vector>

#include <warptune/detail/process/children.hpp>

namespace warptune::detail {

/// MPI has nothing to sleep on, so it is asked at intervals that grow while all is quiet. A peer that says nothing for
/// a minute counts as lost, since MPI would never tell.
class mpi_relay {
 public:
  mpi_relay(int ranks, const int* sockets) {
    for (int rank = 0; rank < ranks; ++rank) {
      sockets_.push_back({sockets[rank], POLLIN, 0});
      peers_.push_back({sockets[rank] >= 0, clock::now()});
    }
  }

  /// Until every socket has closed on both sides.
  void run() {
    while (std::ranges::any_of(peers_, &peer::open) || std::ranges::any_of(sockets_, is_open)) {
      const auto idle = std::chrono::duration_cast<std::chrono::nanoseconds>(clock::now() - active_).count();
      const timespec pause{0, std::clamp<long>(idle / 8, 50'000, 2'000'000)};
      ::ppoll(sockets_.data(), sockets_.size(), &pause, nullptr);
      for (std::size_t rank = 0; rank < sockets_.size(); ++rank) {
        if (sockets_[rank].revents != 0) forward(rank);
      }
      while (deliver()) {
      }
      if (clock::now() - pinged_ > std::chrono::seconds(5)) check_on_peers();
      sending_.remove_if(is_sent);
    }
  }

  /// Rank 0 tells the others whether MPI can end in order, which needs every rank. Returns that.
  bool agree_to_end(int own_rank) {
    for (std::size_t rank = 1; own_rank == 0 && rank < peers_.size(); ++rank)
      send(rank, whole_ ? end_in_order : end_at_once, "");
    const auto patience = clock::now() + std::chrono::seconds(5);
    while (own_rank == 0 ? !sending_.empty() && (whole_ || clock::now() < patience) : whole_ && !ended_) {
      ::usleep(2000);
      deliver();
      sending_.remove_if(is_sent);
      if (own_rank != 0 && clock::now() - peers_[0].heard > silence) whole_ = false;
    }
    return whole_;
  }

 private:
  using clock = std::chrono::steady_clock;
  enum tag : int { bytes, closed, alive, end_in_order, end_at_once };
  static constexpr std::chrono::seconds silence{60};

  struct peer {
    bool open;
    clock::time_point heard;
    bool talked = open;
  };

  struct message {
    std::string text;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool is_open(const pollfd& each) { return each.fd >= 0; }

  static bool is_sent(message& each) {
    int done = 0;
    MPI_Test(&each.request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  void send(std::size_t rank, tag kind, std::string text) {
    message& made = sending_.emplace_back(message{std::move(text)});
    MPI_Isend(made.text.data(), static_cast<int>(made.text.size()), MPI_CHAR, static_cast<int>(rank), kind,
              MPI_COMM_WORLD, &made.request);
  }

  void forward(std::size_t rank) {
    char block[1 << 15];
    const ssize_t got = ::read(sockets_[rank].fd, block, sizeof block);
    if (got < 0 && errno == EINTR) return;
    active_ = clock::now();
    if (got > 0) return send(rank, bytes, std::string(block, static_cast<std::size_t>(got)));
    send(rank, closed, "");
    sockets_[rank].fd = -1;
  }

  bool deliver() {
    int waiting = 0;
    MPI_Status about;
    // Open MPI looks at the network after it has answered, so the first answer may be old.
    for (int look = 0; look < 2 && waiting == 0; ++look)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting, &about);
    if (waiting == 0) return false;
    int size = 0;
    MPI_Get_count(&about, MPI_CHAR, &size);
    std::string text(static_cast<std::size_t>(size), '\0');
    MPI_Recv(text.data(), size, MPI_CHAR, about.MPI_SOURCE, about.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const auto rank = static_cast<std::size_t>(about.MPI_SOURCE);
    peers_[rank].heard = clock::now();
    if (about.MPI_TAG == closed) hang_up(rank);
    if (about.MPI_TAG == bytes) active_ = clock::now();
    ended_ = ended_ || about.MPI_TAG >= end_in_order;
    whole_ = whole_ && about.MPI_TAG != end_at_once;
    for (std::size_t done = 0; done < text.size();) {
      const ssize_t sent = ::send(sockets_[rank].fd, text.data() + done, text.size() - done, MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) break;
      done += static_cast<std::size_t>(std::max<ssize_t>(sent, 0));
    }
    return true;
  }

  /// Our own side then reads the socket's end, and closes it in turn.
  void hang_up(std::size_t rank) {
    peers_[rank].open = false;
    ::shutdown(sockets_[rank].fd, SHUT_RDWR);
  }

  void check_on_peers() {
    const bool was_suspended = clock::now() - pinged_ > silence / 4;
    pinged_ = clock::now();
    for (std::size_t rank = 0; rank < peers_.size(); ++rank) {
      if (was_suspended) peers_[rank].heard = pinged_;
      if (peers_[rank].open && clock::now() - peers_[rank].heard > silence) {
        whole_ = peers_[rank].talked = false;
        hang_up(rank);
      }
      if (peers_[rank].talked) send(rank, alive, "");
    }
  }

  std::vector<pollfd> sockets_;
  std::vector<peer> peers_;
  std::list<message> sending_;
  clock::time_point active_ = clock::now();
  clock::time_point pinged_ = clock::now();
  bool whole_ = true;
  bool ended_ = false;
};

}  // namespace warptune::detail

/// `sockets` has one for each rank that this one talks to, and else -1. Returns the exit status of this rank.
extern "C" int warptune_mpi_relay(int ranks, const int* sockets, pid_t child) {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != ranks) {
    std::fprintf(stderr, "%d ranks were started, but MPI sees %d; use the mpirun of this MPI, or srun --mpi=pmix\n",
                 ranks, size);
    return 2;
  }
  warptune::detail::mpi_relay relay(ranks, sockets);
  relay.run();
  const int ending = warptune::detail::wait_or_kill(child, rank == 0 ? 50 : 2);
  if (relay.agree_to_end(rank)) MPI_Finalize();
  return rank != 0 ? 0 : WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
}
