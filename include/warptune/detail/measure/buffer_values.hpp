// Reads a buffer's items as numbers, whether their format is one that backends know or a library's.
#pragma once

#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/measure/library_numbers.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

inline std::string buffer_name(const buffer_spec& spec, std::size_t index) {
  constexpr const char* roles[] = {"input", "output", "in-out", "accumulator", "scratch"};
  const std::string name = spec.name != nullptr ? "'" + printable(spec.name) + "'" : std::to_string(index + 1);
  return fmt::format("buffer {} ({})", name, roles[static_cast<std::size_t>(spec.use)]);
}

inline bool holds_result(const buffer_spec& spec) { return spec.use != role::input && spec.use != role::scratch; }

inline bool holds_data(const buffer_spec& spec) { return spec.use == role::input || spec.use == role::in_out; }

/// Whether another seed gives the problem other data. What the user supplies stays as it is.
inline bool has_seeded_data(const description& problem) {
  return std::ranges::any_of(problem.buffers, [](const buffer_spec& each) { return holds_data(each) && !each.write; });
}

inline host_bytes downloaded(backend& device, const void* items, std::size_t bytes) {
  host_bytes copy(bytes);
  if (bytes > 0) device.download(copy.data(), items, bytes);
  return copy;
}

/// The bits of a library's number are those of the float that it converts to.
class value_format {
 public:
  explicit value_format(const buffer_spec& spec)
      : spec_(&spec), poison_byte_(converts() ? poison_byte_of(spec) : native_poison(spec.type)) {}

  bool converts() const { return spec_->codec.read != nullptr; }
  std::size_t value_bytes() const { return converts() ? spec_->item_bytes : bytes_of(spec_->type); }
  double value_in(std::uint64_t bits) const { return value_of(converts() ? element::f32 : spec_->type, bits); }
  int poison_byte() const { return poison_byte_; }

  std::uint64_t bits_in(const std::byte* value) const {
    if (converts()) return bits_as<std::uint32_t>(spec_->codec.read(value));
    std::uint64_t bits = 0;
    std::memcpy(&bits, value, value_bytes());
    return bits;
  }

  /// Of a value whose every byte is `byte`.
  std::uint64_t bits_of_bytes(int byte) const {
    host_bytes value(value_bytes());
    std::memset(value.data(), byte, value_bytes());
    return bits_in(value.data());
  }

  std::uint64_t poison_bits() const { return bits_of_bytes(poison_byte_); }

  /// Of value number `index` on the host; 0 if it is not finite.
  double magnitude_at(const std::byte* values, std::size_t index) const {
    const double magnitude = std::fabs(value_in(bits_in(values + index * value_bytes())));
    return inspector::finite(magnitude) ? magnitude : 0;
  }

  /// Runs `work` on `bytes` of the device's memory. Its `actual` needs no count.
  tally inspect(backend& device, inspector work, std::size_t bytes) const {
    work.actual.count = bytes / value_bytes();
    work.blank = poison_bits();
    if (!converts() || bytes == 0) return device.inspect(work);
    const std::size_t margin_count = work.margins != nullptr ? ((work.actual.count - 1) >> work.margin_shift) + 1 : 0;
    host_bytes actual = downloaded(device, work.actual.data, bytes);
    host_bytes expected = downloaded(device, work.expected, work.expected != nullptr ? bytes : 0);
    host_bytes margins = downloaded(device, work.margins, margin_count * sizeof(double));
    work.actual.data = actual.data();
    if (work.expected != nullptr) work.expected = expected.data();
    if (work.margins != nullptr) work.margins = reinterpret_cast<const double*>(margins.data());
    return inspect_library_numbers(*spec_, work);
  }

 private:
  /// NaN for floating-point items. For integers, all ones would be -1, which right answers often hold.
  static int native_poison(element type) { return is_floating(type) ? 0xff : 0xa5; }

  const buffer_spec* spec_;
  int poison_byte_;
};

}  // namespace warptune::detail
