// The part of `problem` that declares sizes. Each run of a body picks one value from each list.
#pragma once

#include <array>
#include <initializer_list>
#include <limits>

#include <warptune/problem/detail/contents.hpp>

namespace warptune::detail {

class size_declarations {
 public:
  /// Declares a size, and gives its value in this problem. Several calls tune every combination.
  template <std::integral T>
  T size(const char* name, std::initializer_list<T> values) {
    const std::size_t pick = pick_from(values.size());
    return declare<T>(name, values.size() == 0 ? T{} : values.begin()[pick]);
  }

  /// A size from a range. All of a body's ranges vary together, and one's limits may depend on an earlier size.
  template <std::integral T>
  T size(const char* name, size_range<T> range) {
    if (ranges_ == 0) range_point_ = pick_from_open(range_points);
    const std::size_t place = described_->sizes.size();
    if (place >= choice_->forced.size()) return declare<T>(name, value_in(range.spec, range_point_, ranges_++));
    std::int64_t& value = choice_->forced[place];
    if (place < choice_->loose.size() && choice_->loose[place] && (value < range.spec.low || value > range.spec.high))
      value = value_in(range.spec, static_cast<std::size_t>(value) % (range_points - 1), place);
    return declare<T>(name, 0);
  }

  /// A size from a list that is made at run time: a vector, an array or a span.
  template <item_range List>
    requires std::integral<item_of<List>>
  item_of<List> size(const char* name, const List& values) {
    const std::size_t pick = pick_from_open(values.size());
    return declare<item_of<List>>(name, values.size() == 0 ? 0 : values.data()[pick]);
  }

  template <std::integral T = int>
  T size(const char* name, const sizes_file& listed) {
    return sizes<T>({name}, listed)[0];
  }

  /// Like `size`, for a value that the check at ragged sizes must leave alone, such as a filter's radius.
  template <std::integral T>
  T exact_size(const char* name, std::initializer_list<T> values) {
    const T value = size(name, values);
    described_->sizes.back().exact = true;
    return value;
  }

  /// Declares sizes that vary together: `auto [m, n] = p.sizes({"m", "n"}, {{64, 64}, {4096, 16}})`.
  template <std::integral T = int, std::size_t Count>
  std::array<T, Count> sizes(const char* const (&names)[Count],
                             std::initializer_list<std::initializer_list<std::type_identity_t<T>>> rows) {
    const std::size_t pick = pick_from(rows.size());
    return declare_row<T>(names, rows.size() == 0 ? std::initializer_list<T>{} : rows.begin()[pick]);
  }

  /// The same from rows that are made at run time, such as a vector of arrays.
  template <std::integral T = int, std::size_t Count, item_range Rows>
    requires item_range<item_of<Rows>>
  std::array<T, Count> sizes(const char* const (&names)[Count], const Rows& rows) {
    const std::size_t pick = pick_from_open(rows.size());
    return rows.size() == 0 ? declare_row<T>(names, std::array<T, 0>{}) : declare_row<T>(names, rows.data()[pick]);
  }

  /// The same from the rows of a file, with their weights.
  template <std::integral T = int, std::size_t Count>
  std::array<T, Count> sizes(const char* const (&names)[Count], const sizes_file& listed) {
    const std::vector<listed_sizes>& rows = sizes_in(listed.file, *choice_->kernel, names, Count);
    const listed_sizes& picked = rows[pick_from_open(rows.size())];
    choice_->weight *= picked.weight;
    choice_->counts_calls = choice_->counts_calls || picked.counts_calls;
    choice_->lacks_rows = choice_->lacks_rows || picked.is_of_other_member;
    return declare_row<T>(names, picked.sizes);
  }

 protected:
  size_declarations(description& described, size_choice& choice) : described_(&described), choice_(&choice) {}

  description* described_;

 private:
  std::size_t pick_from(std::size_t length) {
    if (length == 0) described_->mistake = "a size needs at least one value";
    const std::size_t list = choice_->lengths.size();
    choice_->lengths.push_back(length);
    return list < choice_->picks.size() ? choice_->picks[list] : 0;
  }

  std::size_t pick_from_open(std::size_t length) {
    choice_->open_ended = true;
    return pick_from(length);
  }

  template <class T, class Listed>
  T declare(const char* name, Listed listed) {
    const std::size_t place = described_->sizes.size();
    const T value = place < choice_->forced.size() ? static_cast<T>(choice_->forced[place]) : static_cast<T>(listed);
    if (place >= choice_->forced.size() && static_cast<std::int64_t>(value) != static_cast<std::int64_t>(listed))
      described_->mistake = "a size does not fit its type; ask for a wider one, as in sizes<std::int64_t>(...)";
    const auto most = static_cast<std::int64_t>(sizeof(T) < 8 ? std::numeric_limits<T>::max() : INT64_MAX);
    described_->sizes.push_back({name, static_cast<std::int64_t>(value), most});
    return value;
  }

  template <class T, std::size_t Count, class Row>
  std::array<T, Count> declare_row(const char* const (&names)[Count], const Row& given) {
    const bool whole = given.size() == Count;
    if (!whole) described_->mistake = "each row of sizes() needs one value for each name";
    std::array<T, Count> values{};
    for (std::size_t i = 0; i < Count; ++i)
      values[i] = declare<T>(names[i], whole ? given.begin()[static_cast<std::ptrdiff_t>(i)] : 1);
    return values;
  }

  size_choice* choice_;
  std::size_t ranges_ = 0;
  std::size_t range_point_ = 0;
};

}  // namespace warptune::detail
