// One buffer of a problem on the device: how it is filled, restored and checked.
#pragma once

#include <warptune/detail/measure/guarded_buffer.hpp>
#include <warptune/detail/measure/library_numbers.hpp>

namespace warptune::detail {

inline std::string buffer_name(const buffer_spec& spec, std::size_t index) {
  constexpr const char* roles[] = {"input", "output", "in-out", "accumulator", "scratch"};
  const std::string name = spec.name != nullptr ? "'" + printable(spec.name) + "'" : std::to_string(index + 1);
  return fmt::format("buffer {} ({})", name, roles[static_cast<std::size_t>(spec.use)]);
}

inline bool holds_result(const buffer_spec& spec) { return spec.use != role::input && spec.use != role::scratch; }

/// The absolute part shrinks with the output's own scale, or a tiny right answer could not be told from zero.
inline tolerance default_tolerance(const buffer_spec& spec, double largest) {
  const double relative = spec.codec.relative > 0      ? spec.codec.relative
                          : spec.type == element::f64  ? 1e-9
                          : spec.type == element::f32  ? 1e-4
                          : spec.type == element::f16  ? 1e-2
                          : spec.type == element::bf16 ? 4e-2
                                                       : 0;
  return {std::min(relative, 4e-2) * (largest > 0 ? std::min(1.0, largest) : 1), relative};
}

class checked_buffer {
 public:
  checked_buffer(backend& device, const buffer_spec& spec, std::size_t index)
      : device_(&device), spec_(&spec), index_(index), poison_byte_(choose_poison(spec)) {
    resize(spec.count);
    if (spec.use != role::input && spec.use != role::in_out) return;
    if (spec.write) {
      host_bytes items(bytes());
      spec.write(items.data());
      device.upload(data(), items.data(), bytes());
    } else {
      device.fill({as_numbers(data()), spec.low, spec.high, random_bits(0, index)});
    }
    if (spec.use == role::input) {
      checksum_ = device_->checksum(as_numbers(data()));
    } else {
      initial_ = device.allocate(bytes() + 1);
      device.copy(initial_.get(), data(), bytes());
    }
  }

  const buffer_spec& spec() const { return *spec_; }
  std::byte* data() const { return memory_.data(); }
  std::size_t bytes() const { return memory_.bytes(); }
  std::size_t count() const { return bytes() / spec_->item_bytes; }
  bool needs_restoring() const { return spec_->use == role::in_out || spec_->use == role::accumulator; }

  void resize(std::int64_t items) {
    if (items < 0 || static_cast<std::uint64_t>(items) > (std::uint64_t{1} << 46U) / spec_->item_bytes) {
      throw candidate_failure{status::launch_error, fmt::format("{} cannot hold {} items", name(), items)};
    }
    const std::size_t wanted = static_cast<std::size_t>(items) * spec_->item_bytes;
    if (memory_ && wanted == bytes()) return;
    memory_ = {};
    memory_ = guarded_buffer(*device_, wanted, index_);
    poison();  // also touches the pages, whose faults would otherwise be timed
  }

  void restore() const {
    if (spec_->use == role::in_out) device_->copy(data(), initial_.get(), bytes());
    if (spec_->use == role::accumulator) device_->set(data(), 0, bytes());
  }

  void poison() const {
    if (spec_->use == role::output || spec_->use == role::scratch) device_->set(data(), poison_byte_, bytes());
  }

  /// Takes what the buffer holds now as the right answer. Returns a summary of it.
  tally keep_as_expected() {
    expected_ = device_->allocate(bytes() + 1);
    device_->copy(expected_.get(), data(), bytes());
    const tally summary = inspect(expected_.get(), nullptr);
    allowed_ = spec_->has_tolerance ? spec_->allowed : default_tolerance(*spec_, summary.largest);
    return summary;
  }

  /// Whether an item that still holds the poison was surely never written. A narrow integer may hold those bits by
  /// right.
  bool poison_tells() const {
    if (spec_->use != role::output) return false;
    return converts() ? !inspector::finite(value_in(poison_bits()))
                      : is_floating(spec_->type) || bytes_of(spec_->type) >= 4;
  }

  /// What a run did to memory that it must leave alone, or nothing.
  std::string trespass() const {
    const std::string damage = memory_.damage(*device_);
    if (!damage.empty()) return fmt::format("wrote {} of {}", damage, name());
    if (spec_->use == role::input && device_->checksum(as_numbers(data())) != checksum_) {
      return fmt::format("changed {}; declare it with in_out if that is meant", name());
    }
    return "";
  }

  /// How the result differs from the right answer, or nothing.
  std::string mismatch() const {
    if (!expected_) return "";
    if (spec_->equal) return mismatch_on_host();
    const tally wrong = inspect(data(), expected_.get());
    if (wrong.count == 0) return "";
    const std::uint64_t got = bits_at(data(), wrong.first);
    const std::string seen = got == poison_bits() ? "was never written" : fmt::format("is {:.9g}", value_in(got));
    return fmt::format("{} of {} values of {} are wrong; value {} {} and should be {:.9g}", wrong.count,
                       bytes() / value_bytes(), name(), wrong.first, seen,
                       value_in(bits_at(expected_.get(), wrong.first)));
  }

  std::string name() const { return buffer_name(*spec_, index_); }

 private:
  /// NaN for floating-point items. For integers, all ones would be -1, which right answers often hold.
  static int choose_poison(const buffer_spec& spec) {
    return spec.codec.read != nullptr ? poison_byte_of(spec) : is_floating(spec.type) ? 0xff : 0xa5;
  }

  /// Whether its values are a library's numbers. Their bits, below, are those of the floats that they convert to.
  bool converts() const { return spec_->codec.read != nullptr; }
  std::size_t value_bytes() const { return converts() ? spec_->item_bytes : bytes_of(spec_->type); }
  double value_in(std::uint64_t bits) const { return value_of(converts() ? element::f32 : spec_->type, bits); }

  std::uint64_t bits_in(const std::byte* value) const {
    if (converts()) return bits_as<std::uint32_t>(spec_->codec.read(value));
    std::uint64_t bits = 0;
    std::memcpy(&bits, value, value_bytes());
    return bits;
  }

  std::uint64_t poison_bits() const {
    host_bytes value(value_bytes());
    std::memset(value.data(), poison_byte_, value_bytes());
    return bits_in(value.data());
  }

  host_bytes downloaded(const std::byte* items, std::size_t length) const {
    host_bytes copy(length);
    if (length > 0) device_->download(copy.data(), items, length);
    return copy;
  }

  std::uint64_t bits_at(const std::byte* items, std::uint64_t index) const {
    return bits_in(downloaded(items + index * value_bytes(), value_bytes()).data());
  }

  numbers as_numbers(void* items) const { return {items, spec_->type, bytes() / bytes_of(spec_->type)}; }

  /// Compares `items`, or with nothing `expected` summarises them.
  tally inspect(std::byte* items, std::byte* expected) const {
    if (!converts()) return device_->inspect({as_numbers(items), expected, allowed_, poison_bits()});
    host_bytes wanted = downloaded(expected, expected != nullptr ? bytes() : 0);
    return inspect_library_numbers(*spec_, downloaded(items, bytes()).data(),
                                   expected != nullptr ? wanted.data() : nullptr, count(), allowed_, poison_bits());
  }

  std::string mismatch_on_host() const {
    host_bytes actual = downloaded(data(), bytes());
    host_bytes expected = downloaded(expected_.get(), bytes());
    for (std::size_t item = 0; item < count(); ++item) {
      const std::size_t at = item * spec_->item_bytes;
      if (!spec_->equal(actual.data() + at, expected.data() + at)) {
        return fmt::format("the comparator rejects item {} of {}", item, name());
      }
    }
    return "";
  }

  backend* device_;
  const buffer_spec* spec_;
  std::size_t index_;
  int poison_byte_;
  guarded_buffer memory_;
  std::shared_ptr<std::byte> initial_;
  std::shared_ptr<std::byte> expected_;
  tolerance allowed_;
  std::uint64_t checksum_ = 0;
};

}  // namespace warptune::detail
