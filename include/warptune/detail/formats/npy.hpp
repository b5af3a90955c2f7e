// Reads NumPy's .npy files, versions 1 to 3.
#pragma once

#include <algorithm>

#include <warptune/detail/formats/npy_header.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/problem/sources.hpp>

namespace warptune::detail {

class npy_reader {
 public:
  explicit npy_reader(std::string content)
      : content_(std::move(content)), header_(python_literal(header_text())), dtype_(member(header_, "descr")) {
    if (dtype_.numbers.empty() || dtype_.bytes == 0) refuse("its dtype holds no number");
    const std::string_view header = header_text();
    read_shape(std::string_view(header.data() + header.size(), content_.data() + content_.size()));
  }

  npy_reader(const npy_reader&) = delete;
  npy_reader& operator=(const npy_reader&) = delete;

  const npy_array& array() const { return array_; }

  void check_items(const item_layout& item) const {
    if (item.type != element::opaque) {
      check_numbers(item.type);
    } else if (dtype_.is_record) {
      check_record(item);
    } else {
      check_numbers_for_struct(item);
    }
    if (array_.byte_count % item.bytes != 0)
      refuse("its {} bytes are no whole number of items of {} bytes", array_.byte_count, item.bytes);
  }

 private:
  static std::string_view dtype_of(element type) {
    constexpr std::string_view names[] = {"", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "", "f4", "f8"};
    return names[static_cast<std::size_t>(type)];
  }

  /// Unsigned and void numbers may be the bits of anything.
  static bool is_raw(const std::string& number) { return number.starts_with('u') || number.starts_with('V'); }

  static std::size_t bytes_in(const std::string& number) { return to_number<std::size_t>(number.substr(1)).value(); }

  /// A complex number counts as two real ones.
  static std::string real_part(const std::string& number) {
    return number.starts_with('c') ? fmt::format("f{}", bytes_in(number) / 2) : number;
  }

  std::string_view header_text() const {
    const std::string_view all = content_;
    if (all.starts_with("PK")) refuse("this is an .npz archive; save the one array with numpy.save");
    if (!all.starts_with("\x93NUMPY") || all.size() < 12) refuse("this is not a NumPy .npy file");
    if (all[6] < 1 || all[6] > 3)
      refuse("it has format version {}, and only 1 to 3 are known", static_cast<int>(all[6]));
    const std::size_t start = all[6] == 1 ? 10 : 12;
    std::size_t length = 0;
    for (std::size_t at = start; at-- > 8;) length = 256 * length + static_cast<unsigned char>(all[at]);
    if (length > all.size() - start) refuse("its header is cut short");
    return all.substr(start, length);
  }

  void read_shape(std::string_view data) {
    const json& shape = member(header_, "shape");
    const double bytes = dtype_.bytes * npy_count(shape);
    if (bytes == 0) refuse("its shape {} holds no item", json_text(shape));
    if (bytes > static_cast<double>(data.size()))
      refuse("it is cut short: its shape needs {} bytes, and {} follow", bytes, data.size());
    array_.shape = member_as<std::vector<std::int64_t>>(header_, "shape");
    const auto long_axes = std::ssize(array_.shape) - std::ranges::count(array_.shape, 1);
    if (member_or(header_, "fortran_order", false) && long_axes > 1)
      refuse("it is in Fortran order; save numpy.ascontiguousarray of the array, or its transpose");
    data = data.substr(0, static_cast<std::size_t>(bytes));
    array_.bytes = data.data();
    array_.byte_count = data.size();
    array_.digest = hasher().add(data).value();
  }

  /// NumPy has no bfloat16, so that takes raw bits.
  void check_numbers(element wanted) const {
    for (const std::string& each : dtype_.numbers) {
      if (wanted == element::bf16 && each != "u2" && each != "V2")
        refuse("its dtype is '<{}', but the buffer needs bfloat16, as '<u2' or '<V2'", each);
      if (wanted != element::bf16 && each != dtype_of(wanted))
        refuse("its dtype is '<{}', but the buffer needs '<{}'", each, dtype_of(wanted));
    }
    if (dtype_.padding > 0) refuse("its records have padding, but the buffer has only numbers");
  }

  void check_first_member(const item_layout& item) const {
    const std::string& first = dtype_.numbers.front();
    const std::string_view wanted = dtype_of(item.first_member);
    if (wanted.empty() || real_part(first) == wanted) return;
    // A struct's integers may be signed where the file's are not, or the reverse.
    const bool are_integers = !is_floating(item.first_member) && !real_part(first).starts_with('f');
    if (are_integers && bytes_in(first) == bytes_of(item.first_member)) return;
    refuse("its dtype has '<{}' where the struct starts with '<{}'; convert it with astype, or save a structured array",
           first, wanted);
  }

  static void check_alignment(const std::string& number, const item_layout& item) {
    if (!is_raw(number) && bytes_in(real_part(number)) > item.alignment)
      refuse("its numbers, of the dtype '<{}', are wider than any member of the struct", number);
  }

  void check_record(const item_layout& item) const {
    if (dtype_.bytes != static_cast<double>(item.bytes)) {
      refuse("its records have {} bytes, but the struct has {}; if that has padding, make the dtype with align=True",
             dtype_.bytes, item.bytes);
    }
    for (const std::string& each : dtype_.numbers) check_alignment(each, item);
    if (!dtype_.numbers.front().starts_with('V')) check_first_member(item);
  }

  void check_numbers_for_struct(const item_layout& item) const {
    const std::string& number = dtype_.numbers.front();
    check_alignment(number, item);
    if (!is_raw(number)) check_first_member(item);
    if (item.bytes % bytes_in(number) != 0)
      refuse("its dtype is '<{}', but the buffer needs items of {} bytes", number, item.bytes);
  }

  std::string content_;
  json header_;
  npy_dtype dtype_;
  npy_array array_;
};

}  // namespace warptune::detail
