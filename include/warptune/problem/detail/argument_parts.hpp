// Takes a call's arguments apart, so that a later run can tell whether the call is still the same.
#pragma once

#include <warptune/problem/detail/contents.hpp>
#include <warptune/problem/detail/set_up.hpp>

namespace warptune::detail {

class argument_lister {
 public:
  argument_lister(argument_parts& parts, const void* config) : parts_(&parts), config_(config) {}

  template <class Arguments>
  void add_call(const Arguments& arguments) {
    arguments.apply([&](const auto&... each) { (this->add(each), ...); });
    add_index(kind::end_of_call, 0);
  }

  template <class Function, class... Arguments>
  void add(const computed_argument<Function, Arguments...>& computed) {
    if constexpr (std::is_class_v<Function>) add(&call_alone<Function, resolved<Arguments>...>);
    add(computed.function);
    add_call(computed.arguments);
  }

  template <class T>
  void add(const buffer<T>& items) {
    add_index(kind::buffer, items.count().index);
  }

  template <class Result>
  void add(const set_up_argument<Result>& result) {
    add_index(kind::set_up, result.index);
  }

  void add(const count_argument& count) { add_index(kind::count, count.index); }
  void add(const stream_argument& /*stream*/) { add_index(kind::stream, 0); }

  /// What is neither a number, a list nor a plain struct has no parts. Nor has a pointer to data.
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_base_of_v<placeholder, T>) {
      add_placeholder(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      parts_->push_back({kind::integer, static_cast<std::int64_t>(value)});
    } else if constexpr (std::is_floating_point_v<T>) {
      parts_->push_back({kind::real, 0, static_cast<double>(value)});
    } else if constexpr (std::is_pointer_v<T> && std::is_function_v<std::remove_pointer_t<T>>) {
      parts_->push_back({kind::function, 0, 0, {}, reinterpret_cast<entry_point>(value)});
    } else if constexpr (item_range<T>) {
      for (std::size_t i = 0; i != static_cast<std::size_t>(value.size()); ++i) add(value.data()[i]);
    } else if constexpr (std::is_class_v<T> && !std::is_empty_v<T> && std::is_copy_constructible_v<T> && is_plain<T>) {
      add_bytes(value);
    }
  }

 private:
  using kind = argument_part::kind;

  template <class T>
  static constexpr bool is_plain = std::is_trivially_copyable_v<T> ||
                                   (plain_data<T> && (std::is_aggregate_v<T> || element_of<T>() != element::opaque));

  void add_index(kind is, std::size_t index) { parts_->push_back({is, static_cast<std::int64_t>(index)}); }

  template <class Config>
  void add_placeholder(const config_argument<Config>& argument) {
    add(argument.resolve({.config = config_}));
  }

  template <class Config, class Member>
  void add_placeholder(const member_argument<Config, Member>& argument) {
    add(argument.resolve({.config = config_}));
  }

  /// Those of another backend stand for a buffer or for its queue.
  template <class Placeholder>
  void add_placeholder(const Placeholder& argument) {
    if constexpr (requires { argument.items; }) {
      add(argument.items);
    } else {
      add_index(kind::stream, 0);
    }
  }

  /// Padding differs from run to run. A compiler that cannot clear it leaves out the structs that may have some.
  template <class T>
  void add_bytes(const T& value) {
    if (!can_clear_padding && !std::has_unique_object_representations_v<T> && sizeof(T) != alignof(T)) return;
    std::vector<unsigned char> bytes(sizeof(T));
    copy_without_padding(bytes.data(), value);
    parts_->push_back({kind::bytes, 0, 0, bytes});
  }

  argument_parts* parts_;
  const void* config_;
};

template <class... Arguments>
void note_arguments(description& described, const Arguments&... arguments) {
  described.arguments.emplace_back([all = make_pack(arguments...)](argument_parts& parts, const void* config) {
    argument_lister(parts, config).add_call(all);
  });
}

}  // namespace warptune::detail
