// Which kernel a record is about: its name and, for a member of a family, its keys.
#pragma once

#include <memory>
#include <set>

#include <warptune/detail/records/fields.hpp>

namespace warptune::detail {

/// Keys match exactly, in any order. Every record holds one of these, so copies share their keys.
class kernel_id {
 public:
  kernel_id() = default;
  kernel_id(const char* name) : name_(name) {}
  explicit kernel_id(std::string name, fields keys = {}) : name_(std::move(name)) {
    if (keys.empty()) return;
    std::vector<std::pair<std::string, scalar>> sorted;
    for (const field& each : keys) sorted.emplace_back(each.name, parse_scalar(scalar_key(each.value)));
    std::ranges::sort(sorted);
    keys_ = std::make_shared<const key_set>(key_set{std::move(keys), std::move(sorted)});
  }

  /// That of the kernel, or of its family.
  const std::string& name() const { return name_; }
  /// In the order of their declaration.
  const fields& keys() const { return own_keys().declared; }
  bool is_member() const { return keys_ != nullptr; }

  /// "scale", or "attention<type=float, head=64>".
  std::string text() const {
    if (!is_member()) return name_;
    std::vector<std::string> parts;
    for (const field& each : keys()) parts.push_back(fields_text({each}));
    return fmt::format("{}<{}>", name_, joined(parts, ", "));
  }

  /// Equal for equal ids. Records hold hashes of it, so for a kernel without keys it must stay the name.
  std::string identity() const { return is_member() ? name_ + "\n" + fields_key(keys()) : name_; }

  /// Whether both are members of one family, or the same member.
  bool is_sibling_of(const kernel_id& other) const {
    const auto key_name = &std::pair<std::string, scalar>::first;
    return is_member() && name_ == other.name_ &&
           std::ranges::equal(own_keys().sorted, other.own_keys().sorted, {}, key_name, key_name);
  }

  /// Whether each key that `wanted` names has one of the values that it gives for that name.
  bool has_keys(const fields& wanted) const {
    return std::ranges::all_of(wanted, [&](const field& asked) {
      const scalar* own = find_field(keys(), asked.name);
      return own != nullptr && std::ranges::any_of(wanted, [&](const field& each) {
               return each.name == asked.name && scalar_key(each.value) == scalar_key(*own);
             });
    });
  }

  friend bool operator==(const kernel_id& a, const kernel_id& b) {
    return a.name_ == b.name_ && (a.keys_ == b.keys_ || a.own_keys().sorted == b.own_keys().sorted);
  }

  friend std::partial_ordering operator<=>(const kernel_id& a, const kernel_id& b) {
    if (a.name_ != b.name_) return a.name_ <=> b.name_;
    return a.own_keys().sorted <=> b.own_keys().sorted;
  }

 private:
  struct key_set {
    fields declared;
    std::vector<std::pair<std::string, scalar>> sorted;  // by name, and with true as 1
  };

  const key_set& own_keys() const {
    static const key_set none;
    return is_member() ? *keys_ : none;
  }

  std::string name_;
  std::shared_ptr<const key_set> keys_;
};

/// Reads the values of --key, each as "NAME=VALUE[,VALUE...]". A type's name may hold spaces, and commas between <>.
inline fields parse_keys(const std::vector<std::string>& given, std::string_view what = "--key") {
  fields all;
  for (const std::string& text : given) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char c : text) {
      if (c == '<') ++depth;
      if (c == '>') --depth;
      if (c == ',' && depth == 0) {
        parts.emplace_back();
      } else {
        parts.back() += c;
      }
    }
    std::string name;
    for (const std::string_view part : parts) {
      const std::size_t equals = part.find('=');
      if (equals != std::string_view::npos) name = trimmed(part.substr(0, equals));
      const std::string_view value = trimmed(part.substr(equals + 1));
      if (name.empty() || value.empty()) refuse("{} needs NAME=VALUE[,VALUE...], not '{}'", what, printable(text));
      all.push_back({name, parse_scalar(value)});
    }
  }
  return all;
}

/// For a warning that each member of a family would repeat.
inline void warn_once_for_family(const kernel_id& kernel, const std::string& message) {
  static std::set<std::string> given;
  if (!kernel.is_member() || given.insert(message).second) warn(message);
}

/// Refuses --key unless each of its values, and all of them together, select one of the `kernels`.
inline void check_keys(const fields& asked, const std::vector<kernel_id>& kernels) {
  const auto selects_any = [&](const fields& keys) {
    return std::ranges::any_of(kernels, [&](const kernel_id& each) { return each.has_keys(keys); });
  };
  for (const field& key : asked) {
    if (selects_any({key})) continue;
    std::vector<std::string> values;
    for (const kernel_id& each : kernels) {
      const scalar* own = find_field(each.keys(), key.name);
      if (own != nullptr && std::ranges::count(values, scalar_text(*own)) == 0) values.push_back(scalar_text(*own));
    }
    if (values.empty()) refuse("--key {} names no key of a family", printable(key.name));
    refuse("no member has the key {}; choose from {}", printable(fields_text({key})), printable(joined(values, ", ")));
  }
  if (!asked.empty() && !selects_any(asked)) refuse("no member has the keys {}", printable(fields_text(asked)));
}

}  // namespace warptune::detail

template <>
struct fmt::formatter<warptune::detail::kernel_id> : fmt::formatter<std::string> {
  template <class Context>
  auto format(const warptune::detail::kernel_id& kernel, Context& context) const {
    return fmt::formatter<std::string>::format(kernel.text(), context);
  }
};
