// A buffer between two guard zones, which show a write just outside it.
#pragma once

#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

class guarded_buffer {
 public:
  guarded_buffer() = default;

  /// Guards read as NaN in every floating-point format, so a stray read spoils the result. They differ from buffer to
  /// buffer (`number`), so that copying one guard onto another is seen too.
  guarded_buffer(backend& device, std::size_t bytes, std::size_t number)
      : memory_(device.allocate(bytes + 2 * guard_bytes)),
        bytes_(bytes),
        pattern_(guard_bytes / 2, static_cast<std::uint16_t>(0x7ff8U + number % 7 + (number / 7 % 2) * 0x8000U)) {
    device.upload(memory_.get(), pattern_.data(), guard_bytes);
    device.upload(data() + bytes_, pattern_.data(), guard_bytes);
  }

  explicit operator bool() const { return memory_ != nullptr; }
  std::byte* data() const { return memory_.get() + guard_bytes; }
  std::size_t bytes() const { return bytes_; }

  /// Where a guard was overwritten, or nothing.
  std::string damage(backend& device) const {
    std::vector<std::uint16_t> seen(pattern_.size());
    device.download(seen.data(), data() + bytes_, guard_bytes);
    if (seen != pattern_) return "past the end";
    device.download(seen.data(), memory_.get(), guard_bytes);
    return seen != pattern_ ? "before the start" : "";
  }

 private:
  static constexpr std::size_t guard_bytes = 4096;

  std::shared_ptr<std::byte> memory_;
  std::size_t bytes_ = 0;
  std::vector<std::uint16_t> pattern_;
};

}  // namespace warptune::detail
