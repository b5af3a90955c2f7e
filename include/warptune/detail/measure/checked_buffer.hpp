// One buffer of a problem on the device: how it is filled, restored and checked.
#pragma once

#include <bit>

#include <warptune/detail/measure/expected_answer.hpp>
#include <warptune/detail/measure/guarded_buffer.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

/// What a buffer holds before a launch that must not read it. NaN alone would not do, since a maximum ignores it.
enum class poison_kind : std::uint8_t { usual, large, large_negative };

class checked_buffer {
 public:
  checked_buffer(backend& device, const buffer_spec& spec, std::size_t index, std::uint64_t seed)
      : device_(&device), spec_(&spec), index_(index), format_(spec) {
    resize(spec.count);
    if (spec.write && holds_data(spec)) {
      host_bytes items(bytes());
      spec.write(items.data());
      device.upload(data(), items.data(), bytes());
      note_data();
    }
    draw(seed);
  }

  const buffer_spec& spec() const { return *spec_; }
  std::byte* data() const { return memory_.data(); }
  std::size_t bytes() const { return memory_.bytes(); }
  std::size_t count() const { return bytes() / spec_->item_bytes; }
  std::string name() const { return buffer_name(*spec_, index_); }
  bool needs_restoring() const { return spec_->use == role::in_out || spec_->use == role::accumulator; }

  /// Empty until `keep_as_expected`.
  std::optional<expected_answer>& expected() { return expected_; }

  /// Fills it from `seed`, unless the user supplies its data.
  void draw(std::uint64_t seed) {
    if (spec_->write || !holds_data(*spec_)) return;
    if (spec_->write_drawn != nullptr) {
      host_bytes items(bytes());
      fill_library_numbers(*spec_, items.data(), random_bits(seed, index_));
      device_->upload(data(), items.data(), bytes());
    } else {
      device_->fill({as_numbers(), spec_->low, spec_->high, random_bits(seed, index_)});
    }
    note_data();
  }

  void resize(std::int64_t items) {
    if (items < 0 || static_cast<std::uint64_t>(items) > (std::uint64_t{1} << 46U) / spec_->item_bytes) {
      throw candidate_failure{status::launch_error, fmt::format("{} cannot hold {} items", name(), items), true,
                              items > 0};
    }
    const std::size_t wanted = static_cast<std::size_t>(items) * spec_->item_bytes;
    if (memory_ && wanted == bytes()) return;
    memory_ = {};
    memory_ = guarded_buffer(*device_, wanted, index_, placement_);
    poison();  // also touches the pages, whose faults would otherwise be timed
  }

  /// Its items keep the alignment of their type, whatever `where` says.
  void move_to(placement where) {
    const std::size_t natural = std::size_t{1} << std::countr_zero(spec_->item_bytes);
    where.alignment = std::min(std::max(where.alignment, natural), placement::full_alignment);
    placement_ = where;
    guarded_buffer moved(*device_, bytes(), index_, placement_);
    if (spec_->use == role::input) device_->copy(moved.data(), data(), bytes());
    memory_ = std::move(moved);
  }

  void restore() const {
    if (spec_->use == role::in_out) device_->copy(data(), initial_.get(), bytes());
    if (spec_->use == role::accumulator) device_->set(data(), 0, bytes());
  }

  /// An output that may keep some of its poison gets the usual one, which its expected answer holds.
  void poison(poison_kind kind = poison_kind::usual) const {
    if (spec_->use != role::output && spec_->use != role::scratch) return;
    const bool overwritten = spec_->use == role::scratch || (poison_tells() && !spec_->partly_written);
    device_->set(data(), poison_byte(overwritten ? kind : poison_kind::usual), bytes());
  }

  /// Takes what the buffer holds now as the right answer. Returns a summary of it.
  tally keep_as_expected(bool has_draws) {
    expected_.reset();
    return expected_.emplace(*device_, *spec_, data(), bytes(), has_draws).summary();
  }

  /// Whether an item that still holds the poison was surely never written. A narrow integer may hold those bits by
  /// right.
  bool poison_tells() const {
    if (spec_->use != role::output) return false;
    if (format_.converts()) return !inspector::finite(format_.value_in(format_.poison_bits()));
    return is_floating(spec_->type) || bytes_of(spec_->type) >= 4;
  }

  /// What a run did to memory that it must leave alone, or nothing.
  std::string trespass() const {
    const std::string damage = memory_.damage(*device_);
    if (!damage.empty()) return fmt::format("wrote {} of {}", damage, name());
    if (spec_->use == role::input && device_->checksum(as_numbers()) != checksum_) {
      return fmt::format("changed {}; declare it with in_out if that is meant", name());
    }
    return "";
  }

  /// How the result differs from the right answer, or nothing.
  std::optional<candidate_failure> mismatch() {
    if (!expected_) return std::nullopt;
    if (spec_->equal) return mismatch_on_host();
    const tally wrong = expected_->compare(data());
    if (wrong.count == 0) return std::nullopt;
    const std::uint64_t got = bits_at(data(), wrong.first);
    const std::string seen = is_poison(got) ? "was never written" : fmt::format("is {:.9g}", format_.value_in(got));
    const double wanted = format_.value_in(bits_at(expected_->values(), wrong.first));
    const bool nearly =
        !spec_->has_tolerance && std::fabs(format_.value_in(got) - wanted) < 1e-3 * expected_->summary().largest;
    return wrong_result(wrong.count, wrong.first,
                        fmt::format("{} of {} values of {} are wrong; value {} {} and should be {:.9g}{}", wrong.count,
                                    expected_->count(), name(), wrong.first, seen, wanted,
                                    nearly ? "; if that is close enough, say so with within()" : ""));
  }

 private:
  int poison_byte(poison_kind kind) const {
    if (kind == poison_kind::usual) return format_.poison_byte();
    return kind == poison_kind::large ? 0x7b : 0xfb;
  }

  bool is_poison(std::uint64_t bits) const {
    return bits == format_.poison_bits() ||
           (poison_tells() && (bits == format_.bits_of_bytes(poison_byte(poison_kind::large)) ||
                               bits == format_.bits_of_bytes(poison_byte(poison_kind::large_negative))));
  }

  void note_data() {
    if (spec_->use == role::input) {
      checksum_ = device_->checksum(as_numbers());
      return;
    }
    if (!initial_) initial_ = device_->allocate(bytes() + 1);
    device_->copy(initial_.get(), data(), bytes());
  }

  std::uint64_t bits_at(const std::byte* items, std::uint64_t index) const {
    return format_.bits_in(downloaded(*device_, items + index * format_.value_bytes(), format_.value_bytes()).data());
  }

  numbers as_numbers() const { return {data(), spec_->type, bytes() / bytes_of(spec_->type)}; }

  candidate_failure wrong_result(std::uint64_t wrong, std::uint64_t first, std::string reason) const {
    const std::string places = fmt::format("{} {} {} {}", index_, count(), wrong, first);
    return {.state = status::wrong_result, .reason = std::move(reason), .difference = hasher().add(places).text()};
  }

  std::optional<candidate_failure> mismatch_on_host() const {
    host_bytes actual = downloaded(*device_, data(), bytes());
    host_bytes expected = downloaded(*device_, expected_->values(), bytes());
    for (std::size_t item = 0; item < count(); ++item) {
      const std::size_t at = item * spec_->item_bytes;
      if (!spec_->equal(actual.data() + at, expected.data() + at))
        return wrong_result(1, item, fmt::format("the comparator rejects item {} of {}", item, name()));
    }
    return std::nullopt;
  }

  backend* device_;
  const buffer_spec* spec_;
  std::size_t index_;
  value_format format_;
  placement placement_;
  guarded_buffer memory_;
  std::shared_ptr<std::byte> initial_;
  std::optional<expected_answer> expected_;
  std::uint64_t checksum_ = 0;
};

}  // namespace warptune::detail
