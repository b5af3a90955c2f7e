// One end of a socket that carries JSON values, one on each line.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

inline std::pair<descriptor, descriptor> connected_sockets() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) refuse_file("connect", "a worker process");
  return {descriptor(ends[0]), descriptor(ends[1])};
}

class line_channel {
 public:
  line_channel() = default;
  explicit line_channel(descriptor socket) : socket_(std::move(socket)) {}

  int socket() const { return socket_.get(); }
  bool open() const { return static_cast<bool>(socket_); }

  /// A failure to send shows up as the peer's death on the next read.
  void send(const json& value) const {
    const std::string line = json_text(value) + '\n';
    for (std::string_view left = line; !left.empty();) {
      const ssize_t sent = ::send(socket(), left.data(), left.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return;
      if (sent > 0) left.remove_prefix(static_cast<std::size_t>(sent));
    }
  }

  /// The next value, if it comes soon enough; -1 waits for it. Once the peer is gone, the channel is no longer open.
  std::optional<json> receive(int milliseconds) {
    std::size_t end = 0;
    while ((end = pending_.find('\n')) == std::string::npos) {
      pollfd waiting{socket(), POLLIN, 0};
      if (!open() || (::poll(&waiting, 1, milliseconds) <= 0 && milliseconds >= 0)) return std::nullopt;
      char block[1 << 14];
      const ssize_t got = ::read(socket(), block, sizeof block);
      if (got > 0) pending_.append(block, static_cast<std::size_t>(got));
      if (got == 0 || (got < 0 && errno != EINTR)) socket_ = descriptor();
    }
    json value = json::parse(std::string_view(pending_).substr(0, end));
    pending_.erase(0, end + 1);
    return value;
  }

 private:
  descriptor socket_;
  std::string pending_;
};

}  // namespace warptune::detail
