// A stable hash of content. It tells changed from unchanged; it is no defence against an adversary.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warptune::detail {

/// 64-bit FNV-1a. Stored records hold its values, so it must never change.
class hasher {
 public:
  /// Each part's length goes in too, so that ("ab", "c") and ("a", "bc") differ.
  hasher& add(std::string_view part) {
    for (const char c : part) mix(static_cast<unsigned char>(c));
    mix(part.size());
    return *this;
  }

  std::uint64_t value() const { return state_; }

  std::string text() const {
    std::string digits(16, '0');
    for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = "0123456789abcdef"[(state_ >> (60 - 4 * i)) & 15U];
    return digits;
  }

 private:
  void mix(std::uint64_t value) { state_ = (state_ ^ value) * 0x100000001b3U; }

  std::uint64_t state_ = 0xcbf29ce484222325U;
};

}  // namespace warptune::detail
