// A buffer between two guard zones, which show a write just outside it, or against a page that is not mapped.
#pragma once

#include <warptune/detail/measure/backend.hpp>

namespace warptune::detail {

enum class border : std::uint8_t { guard_zones, page_below, page_above };

struct placement {
  static constexpr std::size_t full_alignment = 256;

  border beside = border::guard_zones;
  std::size_t alignment = full_alignment;  // a buffer ends within this many bytes of a fully aligned address
};

class guarded_buffer {
 public:
  guarded_buffer() = default;

  /// Guards read as NaN in every floating-point format, so a stray read spoils the result. They differ from buffer to
  /// buffer (`number`), so that copying one guard onto another is seen too.
  guarded_buffer(backend& device, std::size_t bytes, std::size_t number, const placement& where) : bytes_(bytes) {
    const std::size_t padded = tiles(bytes, where.alignment) * where.alignment;
    if (where.beside != border::guard_zones) {
      // The other end has room, so that a crash tells which end was passed.
      const std::size_t mapped = tiles(padded + guard_bytes, device.page_bytes()) * device.page_bytes();
      memory_ = device.allocate_between_unmapped_pages(mapped);
      data_ = memory_.get() + (where.beside == border::page_above ? mapped - padded : 0);
      return;
    }
    const std::size_t shift = tiles(padded, placement::full_alignment) * placement::full_alignment - padded;
    memory_ = device.allocate(shift + bytes + 2 * guard_bytes);
    data_ = memory_.get() + shift + guard_bytes;
    pattern_.assign(guard_bytes / 2, static_cast<std::uint16_t>(0x7ff8U + number % 7 + (number / 7 % 2) * 0x8000U));
    device.upload(data_ - guard_bytes, pattern_.data(), guard_bytes);
    device.upload(data_ + bytes_, pattern_.data(), guard_bytes);
  }

  explicit operator bool() const { return memory_ != nullptr; }
  std::byte* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }

  /// Where a guard was overwritten, or nothing.
  std::string damage(backend& device) const {
    if (pattern_.empty()) return "";
    std::vector<std::uint16_t> seen(pattern_.size());
    device.download(seen.data(), data_ + bytes_, guard_bytes);
    if (seen != pattern_) return "past the end";
    device.download(seen.data(), data_ - guard_bytes, guard_bytes);
    return seen != pattern_ ? "before the start" : "";
  }

 private:
  static constexpr std::size_t guard_bytes = 4096;

  std::shared_ptr<std::byte> memory_;
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::vector<std::uint16_t> pattern_;  // empty beside an unmapped page
};

}  // namespace warptune::detail
