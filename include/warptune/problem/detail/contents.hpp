// What an input holds: a seeded range, a function's values or the user's own data, and the digest that notices a
// change.
#pragma once

#include <cstring>

#include <warptune/problem/buffer.hpp>
#include <warptune/problem/detail/plain_data.hpp>
#include <warptune/problem/sources.hpp>

namespace warptune::detail {

template <class Data>
concept item_range = requires(const Data& data) {
  { *data.data() };
  { data.size() } -> std::convertible_to<std::size_t>;
};

template <class Data>
using item_of = std::remove_cvref_t<decltype(*std::declval<const Data&>().data())>;

struct default_fill {};

/// Of a function's values, only so many are looked at: it runs for every problem whenever a tuner starts.
inline constexpr std::size_t most_digested_calls = std::size_t{1} << 24U;

/// Records hold its results, so it must never change. Padding is left out, since it differs from run to run; a compiler
/// that cannot tell where that is leaves out all structs that may have some.
template <class T>
std::uint64_t digest_with(std::uint64_t digest, const T& item) {
  constexpr bool all_value = std::has_unique_object_representations_v<T> || element_of<T>() != element::opaque;
  if (!all_value && !can_clear_padding) return digest;
  std::uint64_t words[(sizeof(T) + 7) / 8] = {};
  copy_without_padding(words, item);
  for (const std::uint64_t word : words) {
    digest = (digest ^ word) * 0x9e3779b97f4a7c15U + 1;
    digest ^= digest >> 29U;
  }
  return digest;
}

template <class T>
std::uint64_t digest_of(const T* items, std::size_t count) {
  if constexpr (std::is_array_v<T>) {
    return digest_of(&items[0][0], count * std::extent_v<T>);
  } else {
    std::uint64_t digest = 0;
    for (std::size_t i = 0; i < count; ++i) digest = digest_with(digest, items[i]);
    return digest;
  }
}

template <class T>
std::vector<unsigned char> bytes_in(const T* items, std::size_t count) {
  const auto* first = reinterpret_cast<const unsigned char*>(items);
  return {first, first + count * sizeof(T)};
}

/// An item that the function gives as a `T` is not copied, since not every `T` can be.
template <class T, class Fill, class Count>
decltype(auto) item_from(Fill& fill, Count& index) {
  if constexpr (std::is_same_v<std::remove_cvref_t<std::invoke_result_t<Fill&, Count&>>, T>) {
    return fill(index);
  } else {
    return as_item<T>(fill(index));
  }
}

template <class T, class Count, class Fill>
void fill_with(buffer_spec& spec, Count count, Fill fill) {
  if constexpr (std::is_same_v<Fill, default_fill>) {
    static_assert(is_floating(element_of<T>()) || library_number<T>,
                  "warptune: only floating-point inputs have a default fill, since integers are often indices; "
                  "pass warptune::uniform(low, high), a function of the index, or your own data.");
  } else if constexpr (std::is_same_v<Fill, uniform>) {
    static_assert(element_of<T>() != element::opaque || library_number<T>,
                  "warptune: uniform fills numbers only; fill a struct with a function of the index.");
    spec.low = fill.low;
    spec.high = fill.high;
  } else if constexpr (std::is_same_v<Fill, npy_file>) {
    check_npy_items(fill.file(), layout_of<T>());
    const npy_array* array = &npy_in(fill.file());
    spec.write = [array, total = static_cast<std::size_t>(count) * sizeof(T)](void* items) {
      for (std::size_t done = 0; done < total; done += array->byte_count)
        std::memcpy(static_cast<char*>(items) + done, array->bytes,
                    total - done < array->byte_count ? total - done : array->byte_count);
    };
    spec.digest = [array] { return array->digest; };
  } else if constexpr (std::is_invocable_v<Fill&, Count>) {
    spec.write = [fill, count](void* items) {
      Fill fresh = fill;  // a generator with state starts over for each problem
      for (Count i = 0; i < count; ++i) copy_item(static_cast<T*>(items) + i, item_from<T>(fresh, i));
    };
    spec.digest = [fill, count] {
      Fill fresh = fill;
      std::uint64_t digest = 0;
      for (Count i = 0; i < count && static_cast<std::size_t>(i) < most_digested_calls; ++i)
        digest = digest_with(digest, item_from<T>(fresh, i));
      return digest;
    };
  } else {
    static_assert(never<Fill>,
                  "warptune: a fill is warptune::uniform(low, high), a warptune::npy_file or a function of the index.");
  }
}

template <class T>
void copy_into(buffer_spec& spec, const T* items, std::size_t count) {
  spec.write = [bytes = bytes_in(items, count)](void* target) { std::memcpy(target, bytes.data(), bytes.size()); };
  spec.digest = [digest = digest_of(items, count)] { return digest; };
}

/// Calls `use(first, count)` with a constant's value: one `Item`, an array, or a vector of them.
template <class Item, class Value, class Use>
void with_items(const Value& value, Use use) {
  if constexpr (item_range<Value> && !std::is_same_v<Value, Item>) {
    use(value.data(), value.size());
  } else {
    use(&value, 1);
  }
}

}  // namespace warptune::detail
