// The evidence and the words for work that a candidate puts on another stream than the timed one.
#pragma once

#include <warptune/detail/measure/checked_buffer.hpp>

namespace warptune::detail {

[[noreturn]] inline void refuse_stray_work(const std::string& evidence) {
  throw candidate_failure{
      status::wrong_result,
      fmt::format("it puts work on another stream than the timed one, which no timer there would see: {}. Launch on "
                  "p.stream() and join other streams to it, or call p.uses_own_streams()",
                  evidence)};
}

/// `who` is a config or a baseline.
inline std::string whole_device_note(const std::string& who) {
  return fmt::format(
      "{} seems to put work on another stream than p.stream(), so the whole device is timed for it and for all that "
      "it is compared with. That adds some microseconds to those times",
      who);
}

/// A copy of a result as it stands at one point of the timed stream, to hold against what it becomes later.
class snapshot {
 public:
  /// Of a large buffer only the end is kept. Work that writes more takes long enough to show as an overrun.
  snapshot(backend& device, const checked_buffer& source)
      : device_(&device),
        source_(&source),
        bytes_(std::min(source.bytes(), std::size_t{16} << 20U)),
        copy_(device.allocate(bytes_ + 1)) {}

  const checked_buffer& source() const { return *source_; }
  void take() const { device_->copy(copy_.get(), original(), bytes_); }
  bool outdated() const { return checksum(copy_.get()) != checksum(original()); }

 private:
  std::byte* original() const { return source_->data() + source_->bytes() - bytes_; }

  std::uint64_t checksum(std::byte* items) const {
    const element type = source_->spec().type;
    return device_->checksum({items, type, bytes_ / bytes_of(type)});
  }

  backend* device_;
  const checked_buffer* source_;
  std::size_t bytes_;
  std::shared_ptr<std::byte> copy_;
};

}  // namespace warptune::detail
