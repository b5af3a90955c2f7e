// Builds a JSON value as the parser reads it, in time that is linear in its size.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

namespace warptune::detail {

/// The library's own builder looks each key up among all before it, and a tuner's cache is one object of 100,000 keys.
class json_builder {
 public:
  using value = nlohmann::ordered_json;

  value result() { return std::move(members_.back().second); }

  bool null() { return add(nullptr); }
  bool boolean(bool read) { return add(read); }
  bool number_integer(value::number_integer_t read) { return add(read); }
  bool number_unsigned(value::number_unsigned_t read) { return add(read); }
  bool number_float(double read, const std::string& /*text*/) { return add(read); }
  bool string(std::string& read) { return add(read); }
  static bool binary(value::binary_t& /*read*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }

  bool key(std::string& read) {
    key_ = read;
    return true;
  }

  /// Of a small object's repeated keys the last counts, as in the library. A large one is only ever gone through.
  bool end_object() {
    value::object_t made;
    made.reserve(members_.size() - starts_.back());
    for (std::size_t at = starts_.back(); at < members_.size(); ++at) {
      auto& [name, held] = members_[at];
      const auto earlier = made.capacity() > 64 ? made.end() : made.find(name);
      if (earlier != made.end()) {
        earlier->second = std::move(held);
      } else {
        made.emplace_back(std::move(name), std::move(held));
      }
    }
    return close(std::move(made));
  }

  bool end_array() {
    value::array_t made;
    made.reserve(members_.size() - starts_.back());
    for (std::size_t at = starts_.back(); at < members_.size(); ++at) made.push_back(std::move(members_[at].second));
    return close(std::move(made));
  }

  template <class Failure>
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Failure& failure) {
    throw failure;
  }

 private:
  bool add(value read) {
    members_.emplace_back(std::exchange(key_, {}), std::move(read));
    return true;
  }

  bool open() {
    starts_.push_back(members_.size() + 1);
    return add(nullptr);
  }

  bool close(value made) {
    members_.resize(starts_.back());
    starts_.pop_back();
    members_.back().second = std::move(made);
    return true;
  }

  std::vector<std::pair<std::string, value>> members_;  // of all the objects and arrays that are open
  std::vector<std::size_t> starts_;
  std::string key_;
};

}  // namespace warptune::detail
