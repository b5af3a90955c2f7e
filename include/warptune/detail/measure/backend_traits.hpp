// What the engine has to know of a backend before it opens a device. Each backend states its own.
#pragma once

#include <cstdint>
#include <memory>

#include <warptune/problem/description.hpp>

namespace warptune::detail {

enum class cache_mode : std::uint8_t { cold, warm };

struct backend_traits {
  std::unique_ptr<backend> (*open)(int ordinal) = nullptr;
  int (*count_devices)() = nullptr;  // without opening one; null if opening one disturbs nobody
  bool (*is_simulated)() = nullptr;  // whether devices would be, which takes none to tell
  /// Launches a kernel through its host stub, and gives the error code. Null if the backend has no host functions.
  int (*launch_stub)(entry_point kernel, shape size, void* stream, void** arguments) = nullptr;
  const char* plans_for = "";  // what `plan` names in place of an architecture
  cache_mode default_cache = cache_mode::cold;
  const char* flush = "";  // how a cold run empties the cache, as records name it

  /// Candidates are calls on the worker's own thread. So there is one device, and their processor time is known.
  bool runs_in_worker = false;
  /// The driver compiles each candidate from source, inside the worker that launches it.
  bool builds_in_worker = false;
  /// Code is compiled for an architecture such as sm_86, which makes a kernel's resources and occupancy known.
  bool has_architectures = false;
  /// A host function may put work on other streams than the timed one.
  bool has_streams = false;
  /// The device is never the CPU, so compilers do not disturb its times.
  bool times_beside_compilers = false;
};

}  // namespace warptune::detail
