// Where many sizes and real inputs come from: ranges, CSV files and NumPy files.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <warptune/problem/detail/element.hpp>

namespace warptune {
namespace detail {

struct range_spec {
  std::int64_t low = 1;
  std::int64_t high = 1;
  std::int64_t step = 1;
  bool logarithmic = true;
};

/// All of a body's ranges vary together, over this many points.
inline constexpr std::size_t range_points = 512;

/// The value of a body's range number `dimension` at one of those points.
std::int64_t value_in(const range_spec& range, std::size_t point, std::size_t dimension);

/// A relative `path` starts from the folder of the source file `named_in`.
struct data_file {
  const char* path;
  const char* named_in;
};

struct listed_sizes {
  std::vector<std::int64_t> sizes;
  double weight = 1;
  bool counts_calls = false;
  bool is_of_other_member = false;  // it only lets the body of a member without rows describe a problem
};

class kernel_id;

/// Files are read once, and stay in memory.
const std::vector<listed_sizes>& sizes_in(const data_file& file, const kernel_id& kernel, const char* const* names,
                                          std::size_t count);

struct npy_array {
  std::vector<std::int64_t> shape;
  const char* bytes = nullptr;
  std::size_t byte_count = 0;
  std::uint64_t digest = 0;
};

const npy_array& npy_in(const data_file& file);

/// What can be known of a buffer's item without naming its members.
struct item_layout {
  element type = element::opaque;
  std::size_t bytes = 1;
  std::size_t alignment = 1;
  element first_member = element::opaque;  // of an aggregate, if that is a plain number
};

/// Converts to a `Number`, and to nothing else.
template <class Number>
struct exactly {
  template <std::same_as<Number> Same>
  operator Same() const;
};

template <class T, class Number>
concept starts_with_member = std::is_aggregate_v<T> && requires { T{exactly<Number>{}}; };

/// The first of the `Numbers` that T's first member is.
template <class T, class Number, class... Numbers>
constexpr element first_member_among() {
  if constexpr (starts_with_member<T, Number>) {
    return element_of<Number>();
  } else if constexpr (sizeof...(Numbers) > 0) {
    return first_member_among<T, Numbers...>();
  } else {
    return element::opaque;
  }
}

template <class T>
constexpr item_layout layout_of() {
  return {
      .type = element_of<T>(),
      .bytes = sizeof(T),
      .alignment = alignof(T),
      .first_member = first_member_among<T, float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>()};
}

/// Throws unless the file's numbers are those of a buffer's items.
void check_npy_items(const data_file& file, const item_layout& item);

}  // namespace detail

/// The values of a size, from `log_range` or `linear_range`.
template <std::integral T>
struct size_range {
  detail::range_spec spec;

  /// Only the multiples of `step`.
  constexpr size_range multiple_of(std::int64_t step) const { return {{spec.low, spec.high, step, spec.logarithmic}}; }
};

/// Sizes from `low` to `high`, where every doubling counts alike.
template <std::integral Low, std::integral High>
constexpr size_range<std::common_type_t<Low, High>> log_range(Low low, High high) {
  return {{static_cast<std::int64_t>(low), static_cast<std::int64_t>(high), 1, true}};
}

/// Sizes from `low` to `high`, which all count alike.
template <std::integral Low, std::integral High>
constexpr size_range<std::common_type_t<Low, High>> linear_range(Low low, High high) {
  return {{static_cast<std::int64_t>(low), static_cast<std::int64_t>(high), 1, false}};
}

/// A CSV file with a column for each size, and perhaps one of `calls` or `weight`. A relative path starts from the
/// folder of the source file that names it.
struct sizes_file {
  explicit sizes_file(const char* path, const char* named_in = __builtin_FILE()) : file{path, named_in} {}

  detail::data_file file;
};

/// A NumPy file, as the fill of an input. Its items repeat if the buffer is longer. A relative path starts from the
/// folder of the source file that names it.
class npy_file {
 public:
  explicit npy_file(const char* path, const char* named_in = __builtin_FILE()) : file_{path, named_in} {}

  /// The length of each axis.
  const std::vector<std::int64_t>& shape() const { return detail::npy_in(file_).shape; }

  const detail::data_file& file() const { return file_; }

 private:
  detail::data_file file_;
};

}  // namespace warptune
