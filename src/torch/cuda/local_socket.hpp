// A socket between two processes of one user, which carries small structs and file descriptors.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace warptune::pytorch {

class file_descriptor {
 public:
  explicit file_descriptor(int number = -1) : number_(number) {}
  file_descriptor(file_descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  file_descriptor& operator=(file_descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~file_descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

/// Its address is abstract, so it leaves no file behind.
class local_socket {
 public:
  using name = std::array<char, 32>;

  static local_socket listening_at(const name& own) {
    local_socket made = unconnected();
    const sockaddr_un address = address_for(own);
    if (::bind(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(made.get(), SOMAXCONN) != 0)
      fail("cannot listen on a local socket");
    return made;
  }

  /// None if nobody listens there.
  static std::optional<local_socket> connected_to(const name& other) {
    local_socket made = unconnected();
    made.limit_waits();
    const sockaddr_un address = address_for(other);
    if (TEMP_FAILURE_RETRY(::connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) != 0)
      return std::nullopt;
    return made;
  }

  /// Waits for the next connection. None if that failed, or if it is another user's.
  std::optional<local_socket> accept() const {
    local_socket made(file_descriptor(::accept4(get(), nullptr, nullptr, SOCK_CLOEXEC)));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (::getsockopt(made.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != ::geteuid())
      return std::nullopt;
    made.limit_waits();
    return made;
  }

  template <class Message>
    requires std::is_trivially_copyable_v<Message>
  void send(Message message, const file_descriptor& attached = file_descriptor()) const {
    packet whole(&message, sizeof message);
    if (const int number = attached.get(); number >= 0) {
      cmsghdr* part = CMSG_FIRSTHDR(&whole.header);
      part->cmsg_len = CMSG_LEN(sizeof number);
      part->cmsg_level = SOL_SOCKET;
      part->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(part), &number, sizeof number);
    } else {
      whole.header.msg_controllen = 0;
    }
    if (TEMP_FAILURE_RETRY(::sendmsg(get(), &whole.header, MSG_NOSIGNAL)) < 0) fail("cannot write to a local socket");
  }

  /// False if the other side has hung up or stayed silent.
  template <class Message>
    requires std::is_trivially_copyable_v<Message>
  bool receive(Message& message, file_descriptor& attached) const {
    packet whole(&message, sizeof message);
    const ssize_t size = TEMP_FAILURE_RETRY(::recvmsg(get(), &whole.header, MSG_CMSG_CLOEXEC));
    int number = -1;
    const cmsghdr* part = size > 0 ? CMSG_FIRSTHDR(&whole.header) : nullptr;
    if (part != nullptr && part->cmsg_type == SCM_RIGHTS) std::memcpy(&number, CMSG_DATA(part), sizeof number);
    attached = file_descriptor(number);
    return size == sizeof message;
  }

 private:
  /// A message with room for one descriptor.
  struct packet {
    packet(void* bytes, std::size_t size) : body{.iov_base = bytes, .iov_len = size} {
      header.msg_iov = &body;
      header.msg_iovlen = 1;
      header.msg_control = control.data();
      header.msg_controllen = control.size();
    }
    packet(const packet&) = delete;
    packet& operator=(const packet&) = delete;

    iovec body;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{};
  };

  explicit local_socket(file_descriptor own) : own_(std::move(own)) {}

  int get() const { return own_.get(); }

  [[noreturn]] static void fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

  static local_socket unconnected() {
    local_socket made(file_descriptor(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)));
    if (made.get() < 0) fail("cannot make a local socket");
    return made;
  }

  static sockaddr_un address_for(const name& own) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    std::memcpy(&address.sun_path[1], own.data(), own.size());
    return address;
  }

  /// A forked child of a process that has ended may keep its socket open, and would never answer.
  void limit_waits() const {
    const timeval minute{.tv_sec = 60, .tv_usec = 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) ::setsockopt(get(), SOL_SOCKET, option, &minute, sizeof minute);
  }

  file_descriptor own_;
};

}  // namespace warptune::pytorch
