// Writes a pool's allocations as a trace that `warptune pool` replays.
#pragma once

#include <ostream>
#include <string>
#include <unordered_map>
#include "source.hpp"

namespace warptune::memory::detail {

class recorder {
 public:
  explicit recorder(std::ostream& out) : out_(out) { out_ << "op,id,bytes,stream\n"; }

  [[gnu::noinline]] void allocated(std::uintptr_t address, std::size_t bytes, std::uint64_t stream) {
    guarded([&] { write("alloc,", ids_[address] = next_id_++, bytes, stream); });
  }

  /// Blocks that are older than the recording are left out.
  [[gnu::noinline]] void freed(std::uintptr_t address, std::size_t bytes, std::uint64_t stream) {
    if (const auto found = ids_.extract(address)) guarded([&] { write("free,", found.mapped(), bytes, stream); });
  }

 private:
  /// The pool has already changed, so a failure ends the trace and nothing else.
  template <class Work>
  void guarded(Work work) noexcept {
    try {
      if (!broken_) work();
    } catch (...) {
      broken_ = true;
    }
  }

  void write(const char* operation, std::uint64_t id, std::size_t bytes, std::uint64_t stream) {
    const std::string name = stream == source::no_stream
                                 ? "none"
                                 : std::to_string(streams_.try_emplace(stream, streams_.size()).first->second);
    out_ << operation + std::to_string(id) + ',' + std::to_string(bytes) + ',' + name + '\n';
  }

  std::ostream& out_;
  std::unordered_map<std::uintptr_t, std::uint64_t> ids_;
  std::unordered_map<std::uint64_t, std::size_t> streams_;
  std::uint64_t next_id_ = 0;
  bool broken_ = false;
};

}  // namespace warptune::memory::detail
