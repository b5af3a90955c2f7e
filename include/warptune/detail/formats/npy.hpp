// Reads NumPy's .npy files, versions 1 to 3.
#pragma once

#include <algorithm>

#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/problem/sources.hpp>

namespace warptune::detail {

class npy_reader {
 public:
  explicit npy_reader(std::string content) : content_(std::move(content)) {
    const std::string_view all = content_;
    if (all.starts_with("PK")) refuse("this is an .npz archive; save the one array with numpy.save");
    if (!all.starts_with("\x93NUMPY") || all.size() < 12) refuse("this is not a NumPy .npy file");
    if (all[6] < 1 || all[6] > 3)
      refuse("it has format version {}, and only 1 to 3 are known", static_cast<int>(all[6]));
    const std::size_t start = all[6] == 1 ? 10 : 12;
    std::size_t length = 0;
    for (std::size_t at = start; at-- > 8;) length = 256 * length + static_cast<unsigned char>(all[at]);
    if (length > all.size() - start) refuse("its header is cut short");
    header_ = replaced(replaced(all.substr(start, length), " ", ""), "\"", "'");
    type_ = value_of("'descr':'", '\'');
    number_bytes_ = type_.size() > 2 ? to_number<std::size_t>(type_.substr(2)).value_or(0) : 0;
    if (number_bytes_ == 0 || !contains("fiubVc", type_.substr(1, 1)))
      refuse("its dtype '{}' is not a number", printable(type_));
    if (type_[0] == '>' && number_bytes_ > 1)
      refuse("it is big-endian; convert it with astype('<{}')", type_.substr(1));
    read_shape(all.substr(start + length));
  }

  npy_reader(const npy_reader&) = delete;
  npy_reader& operator=(const npy_reader&) = delete;

  const npy_array& array() const { return array_; }

  /// NumPy has no bfloat16 or struct of ours, so those take raw bits: unsigned or void numbers of their size.
  void check_items(element wanted, std::size_t item_bytes) const {
    constexpr std::string_view names[] = {"", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "", "f4", "f8"};
    const std::string_view name = names[static_cast<std::size_t>(wanted)];
    const std::string own = type_.substr(1) == "b1" ? "u1" : type_.substr(1);
    const bool fits = wanted == element::opaque ? item_bytes % number_bytes_ == 0
                      : wanted == element::bf16 ? own == "u2" || own == "V2"
                                                : own == name;
    if (!fits) {
      refuse("its dtype is '{}', but the buffer needs {}", type_,
             wanted == element::opaque ? fmt::format("items of {} bytes", item_bytes)
             : wanted == element::bf16 ? "bfloat16, as '<u2' or '<V2'"
                                       : fmt::format("'<{}'", name));
    }
    if (array_.byte_count % item_bytes != 0)
      refuse("its {} bytes are no whole number of items of {} bytes", array_.byte_count, item_bytes);
  }

 private:
  std::string value_of(std::string_view key, char end) const {
    const std::size_t start = header_.find(key);
    const std::size_t stop = start == std::string::npos ? start : header_.find(end, start + key.size());
    if (stop == std::string::npos) refuse("its header has no plain {}", key.substr(0, key.find(':')));
    return header_.substr(start + key.size(), stop - start - key.size());
  }

  void read_shape(std::string_view data) {
    const std::string axes = value_of("'shape':(", ')');
    auto bytes = static_cast<double>(number_bytes_);
    for (const std::string_view each : split(axes, ',')) {
      if (each.empty()) continue;
      if (array_.shape.emplace_back(to_number<std::int64_t>(each).value_or(0)) < 1)
        refuse("its shape ({}) holds no item", printable(axes));
      bytes *= static_cast<double>(array_.shape.back());
    }
    if (contains(header_, "'fortran_order':True") && std::ssize(array_.shape) - std::ranges::count(array_.shape, 1) > 1)
      refuse("it is in Fortran order; save numpy.ascontiguousarray of the array, or its transpose");
    if (bytes > static_cast<double>(data.size()))
      refuse("it is cut short: its shape needs {} bytes, and {} follow", bytes, data.size());
    data = data.substr(0, static_cast<std::size_t>(bytes));
    array_ = {array_.shape, data.data(), data.size(), hasher().add(data).value()};
  }

  std::string content_;
  std::string header_;
  std::string type_;
  std::size_t number_bytes_ = 0;
  npy_array array_;
};

}  // namespace warptune::detail
