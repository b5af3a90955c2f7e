// Keeps two tuners from measuring on one device at once, whoever started them.
#pragma once

#include <cstdlib>

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/records/device.hpp>
#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

class device_lock {
 public:
  /// The folder is /tmp and not $TMPDIR, which differs between users and jobs that share a device.
  explicit device_lock(const device_info& device) : name_(device.name) {
    const char* folder = std::getenv("WARPTUNE_LOCK_DIR");
    const fs::path path =
        fs::path(folder != nullptr ? folder : "/tmp") / ("warptune-" + hasher().add(device.unit).text() + ".lock");
    // O_CREAT is refused on another user's file in a sticky folder, so it comes second.
    file_ = descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
    if (!file_) file_ = descriptor(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0444));
    if (!file_) refuse_file("open the device's lock (WARPTUNE_LOCK_DIR moves it),", path);
    ::fchmod(file_.get(), 0444);
  }

  void lock() {
    if (::flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    if (!std::exchange(waited_, true))
      tell(fmt::format("waiting for another tuner or rank that is using {}\n", printable(name_)));
    interrupt_watch::during([this] {
      while (::flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) {
      }
    });
  }

  void unlock() const { ::flock(file_.get(), LOCK_UN); }

 private:
  std::string name_;
  descriptor file_;
  bool waited_ = false;
};

/// Waits until the device is free, and holds it while this lives. With null it does nothing.
class device_turn {
 public:
  explicit device_turn(device_lock* lock) : lock_(lock) {
    if (lock_ != nullptr) lock_->lock();
  }
  device_turn(const device_turn&) = delete;
  device_turn& operator=(const device_turn&) = delete;
  ~device_turn() {
    if (lock_ != nullptr) lock_->unlock();
  }

 private:
  device_lock* lock_;
};

}  // namespace warptune::detail
