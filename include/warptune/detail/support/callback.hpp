// A move-only type-erased function. Tuner files avoid <functional>, which nvcc would parse once for each pass.
#pragma once

#include <type_traits>
#include <utility>

namespace warptune::detail {

template <class Signature>
class callback;

template <class Result, class... Arguments>
class callback<Result(Arguments...)> {
 public:
  callback() = default;

  template <class Function>
    requires(!std::is_same_v<Function, callback>)
  callback(Function function)
      : state_(new Function(std::move(function))),
        call_([](void* state, Arguments... arguments) -> Result {
          return (*static_cast<Function*>(state))(std::forward<Arguments>(arguments)...);
        }),
        destroy_([](void* state) { delete static_cast<Function*>(state); }) {}

  callback(callback&& other) noexcept { swap(other); }
  callback& operator=(callback&& other) noexcept {
    swap(other);
    return *this;
  }
  callback(const callback&) = delete;
  callback& operator=(const callback&) = delete;
  ~callback() {
    if (state_ != nullptr) destroy_(state_);
  }

  explicit operator bool() const { return state_ != nullptr; }
  Result operator()(Arguments... arguments) const { return call_(state_, std::forward<Arguments>(arguments)...); }

 private:
  void swap(callback& other) noexcept {
    std::swap(state_, other.state_);
    std::swap(call_, other.call_);
    std::swap(destroy_, other.destroy_);
  }

  void* state_ = nullptr;
  Result (*call_)(void*, Arguments...) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

}  // namespace warptune::detail
