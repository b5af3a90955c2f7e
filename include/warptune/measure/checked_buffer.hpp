// One buffer of a problem on the device: how it is filled, restored and checked.
#pragma once

#include <warptune/measure/guarded_buffer.hpp>

namespace warptune::detail {

inline std::string buffer_name(const buffer_spec& spec, std::size_t index) {
  constexpr const char* roles[] = {"input", "output", "in-out", "accumulator", "scratch"};
  const std::string name = spec.name != nullptr ? "'" + printable(spec.name) + "'" : std::to_string(index + 1);
  return fmt::format("buffer {} ({})", name, roles[static_cast<std::size_t>(spec.use)]);
}

inline bool holds_result(const buffer_spec& spec) { return spec.use != role::input && spec.use != role::scratch; }

/// The absolute part shrinks with the output's own scale, or a tiny right answer could not be told from zero.
inline tolerance default_tolerance(element type, double largest) {
  const double relative = type == element::f64    ? 1e-9
                          : type == element::f32  ? 1e-4
                          : type == element::f16  ? 1e-2
                          : type == element::bf16 ? 4e-2
                                                  : 0;
  return {relative * (largest > 0 ? std::min(1.0, largest) : 1), relative};
}

/// Host memory that is aligned for any item type.
class host_bytes {
 public:
  explicit host_bytes(std::size_t bytes) : blocks_(bytes / sizeof(block) + 1) {}
  std::byte* data() { return blocks_.front().bytes; }

 private:
  struct alignas(256) block {
    std::byte bytes[256];
  };
  std::vector<block> blocks_;
};

class checked_buffer {
 public:
  checked_buffer(backend& device, const buffer_spec& spec, std::size_t index)
      : device_(&device), spec_(&spec), index_(index) {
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
    if (spec_->use == role::output || spec_->use == role::scratch) device_->set(data(), poison_byte(), bytes());
  }

  /// Takes what the buffer holds now as the right answer. Returns a summary of it.
  tally keep_as_expected() {
    expected_ = device_->allocate(bytes() + 1);
    device_->copy(expected_.get(), data(), bytes());
    const tally summary = summarize(expected_.get());
    allowed_ = spec_->has_tolerance ? spec_->allowed : default_tolerance(spec_->type, summary.largest);
    return summary;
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
    const numbers actual = as_numbers(data());
    const tally wrong = device_->inspect({actual, expected_.get(), allowed_, 0});
    if (wrong.count == 0) return "";
    const std::uint64_t got = bits_at(data(), wrong.first);
    const std::string seen =
        got == poison_bits() ? "was never written" : fmt::format("is {:.9g}", value_of(actual.type, got));
    return fmt::format("{} of {} values of {} are wrong; value {} {} and should be {:.9g}", wrong.count, actual.count,
                       name(), wrong.first, seen, value_of(actual.type, bits_at(expected_.get(), wrong.first)));
  }

  std::string name() const { return buffer_name(*spec_, index_); }

 private:
  /// NaN for floating-point items. For integers, all ones would be -1, which right answers often hold.
  int poison_byte() const { return is_floating(spec_->type) ? 0xff : 0xa5; }

  std::uint64_t poison_bits() const {
    std::uint64_t bits = 0;
    std::memset(&bits, poison_byte(), bytes_of(spec_->type));
    return bits;
  }

  numbers as_numbers(void* items) const { return {items, spec_->type, bytes() / bytes_of(spec_->type)}; }
  tally summarize(void* items) const { return device_->inspect({as_numbers(items), nullptr, {}, poison_bits()}); }

  std::uint64_t bits_at(const std::byte* items, std::uint64_t index) const {
    std::uint64_t bits = 0;
    device_->download(&bits, items + index * bytes_of(spec_->type), bytes_of(spec_->type));
    return bits;
  }

  std::string mismatch_on_host() const {
    host_bytes actual(bytes());
    host_bytes expected(bytes());
    device_->download(actual.data(), data(), bytes());
    device_->download(expected.data(), expected_.get(), bytes());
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
  guarded_buffer memory_;
  std::shared_ptr<std::byte> initial_;
  std::shared_ptr<std::byte> expected_;
  tolerance allowed_;
  std::uint64_t checksum_ = 0;
};

}  // namespace warptune::detail
