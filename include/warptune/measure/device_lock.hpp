// Keeps two tuners from measuring on one device at once, whoever started them.
#pragma once

#include <cstdlib>

#include <warptune/measure/device.hpp>
#include <warptune/support/files.hpp>
#include <warptune/support/format.hpp>
#include <warptune/support/hash.hpp>

namespace warptune::detail {

/// Waits until the device is free, and holds it while the result lives. The folder is /tmp and not $TMPDIR, which
/// differs between users and jobs that share a device.
inline descriptor lock_device(const device_info& device) {
  const char* folder = std::getenv("WARPTUNE_LOCK_DIR");
  const fs::path path =
      fs::path(folder != nullptr ? folder : "/tmp") / ("warptune-" + hasher().add(device.unit).text() + ".lock");
  // O_CREAT is refused on another user's file in a sticky folder, so it comes second.
  descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  if (!file) file = descriptor(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0444));
  if (!file) refuse_file("open the device's lock (WARPTUNE_LOCK_DIR moves it),", path);
  ::fchmod(file.get(), 0444);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fmt::print(stderr, "waiting for another tuner to finish with {}\n", printable(device.name));
    lock_file(file.get());
  }
  return file;
}

}  // namespace warptune::detail
