// A libFuzzer target for the readers of cubins, fat binaries, archives and logs. Any input may be refused; none may
// crash.
#include <warptune/detail/binary/inspect.hpp>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    for (const auto& each : warptune::detail::inspect_bytes(std::string(data, size))) {
      if (each.registers < 0 || each.registers > 255 || each.shared_bytes < 0) std::abort();
    }
  } catch (const warptune::error&) {
    return 0;
  }
  return 0;
}
