// The handle of a buffer. As an argument it stands for a pointer to the buffer's items.
#pragma once

#include <concepts>

#include <warptune/problem/detail/arguments.hpp>

namespace warptune {

/// Seeded random values: from `low` up to `high`, which integers include.
struct uniform {
  double low;
  double high;

  template <class Low, class High>
    requires std::is_arithmetic_v<Low> && std::is_arithmetic_v<High>
  constexpr uniform(Low least, High most) : low(static_cast<double>(least)), high(static_cast<double>(most)) {}
};

/// A buffer of the problem, made by `problem::input`, `output` and their kin.
template <class T>
class buffer : public detail::placeholder {
 public:
  buffer(detail::description& owner, std::size_t index) : owner_(&owner), index_(index) {}

  /// Gives the buffer a name for messages.
  buffer named(const char* name) const {
    spec().name = name;
    return *this;
  }

  /// Checks this output to `allowed` instead of its type's default.
  buffer within(tolerance allowed) const {
    spec().has_tolerance = true;
    spec().allowed = allowed;
    return *this;
  }

  /// Checks each item of this output, on the host, with `equal(actual, expected)`.
  template <std::predicate<const T&, const T&> Equal>
  buffer compared_by(Equal equal) const {
    spec().equal = [equal](const void* actual, const void* expected) -> bool {
      return equal(*static_cast<const T*>(actual), *static_cast<const T*>(expected));
    };
    return *this;
  }

  /// Says that a right answer may hold only zeros or non-finite values, or leave an in-out buffer as it was.
  /// Either is otherwise an error, since no check could fail.
  buffer may_be_zero() const {
    spec().may_be_zero = true;
    return *this;
  }

  /// Says that a right answer leaves some items unwritten, such as padding. Candidates must leave the same ones.
  buffer partly_written() const {
    spec().partly_written = true;
    return *this;
  }

  /// An argument that stands for the number of items; for scratch, the number that the current config asked for.
  detail::count_argument count() const { return {{}, index_}; }

  T* resolve(const detail::frame& now) const { return static_cast<T*>(now.buffers[index_]); }

 private:
  detail::buffer_spec& spec() const { return owner_->buffers[index_]; }

  detail::description* owner_;
  std::size_t index_;
};

}  // namespace warptune
