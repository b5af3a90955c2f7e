// Reads the header of a .npy file, which is a dictionary as Python prints it.
#pragma once

#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

/// Tuples become lists. A field's name is not needed, so its unusual characters become underscores.
inline json python_literal(std::string_view text) {
  std::string plain;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
      plain += '"';
    } else if (quote != 0 && c == quote) {
      quote = 0;
      plain += '"';
    } else if (quote != 0) {
      plain += is_word(c) || contains("<>|=[]", text.substr(at, 1)) ? c : '_';
      if (c == '\\') ++at;
    } else if (c == ')' || c == ']' || c == '}') {
      if (plain.ends_with(',')) plain.pop_back();
      plain += c == '}' ? '}' : ']';
    } else if (c == '(') {
      plain += '[';
    } else if (c != ' ' && c != 'L') {  // Python 2 ends a long number with an L
      plain += lowered(text.substr(at, 1));
    }
  }
  if (!json::accept(plain)) refuse("its header is damaged");
  return parse_json(plain);
}

/// The product of a `shape`, which is a list of lengths or a single one.
inline double npy_count(const json& shape) {
  double count = 1;
  for (const json& each : shape) {
    if (!each.is_number_unsigned()) refuse("its header is damaged");
    count *= each.get<double>();
  }
  return count;
}

/// A dtype. It is one number, or a structured array's record.
struct npy_dtype {
  std::vector<std::string> numbers;  // the type of each field, such as "f4", without the padding
  double bytes = 0;
  double padding = 0;  // of those bytes
  bool is_record = false;

  explicit npy_dtype(const json& description) : is_record(description.is_array()) { add(description, 1, true); }

 private:
  void add(const json& description, double count, bool is_named) {
    if (description.is_string()) return add_number(description.get<std::string>(), count, is_named);
    if (!description.is_array()) refuse("its header is damaged");
    for (const json& each : description) {  // a name, a type, and perhaps a shape
      if (!each.is_array() || each.size() < 2) refuse("its header is damaged");
      add(each[1], each.size() > 2 ? count * npy_count(each[2]) : count, each[0] != json(""));
    }
  }

  void add_number(const std::string& type, double count, bool is_named) {
    const int size = type.size() > 2 ? to_number<int>(type.substr(2)).value_or(0) : 0;
    if (size <= 0 || !contains("fiubVc", type.substr(1, 1))) refuse("its dtype '{}' is not a number", printable(type));
    if (type[0] == '>' && size > 1) refuse("it is big-endian; convert it with astype(a.dtype.newbyteorder('<'))");
    bytes += count * size;
    if (!is_named && type[1] == 'V') {
      padding += count * size;
    } else {
      numbers.push_back(type.substr(1) == "b1" ? "u1" : type.substr(1));
    }
  }
};

}  // namespace warptune::detail
