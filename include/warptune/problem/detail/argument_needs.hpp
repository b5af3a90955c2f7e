// Finds the configs, set-ups and buffers that a call's arguments stand for.
#pragma once

#include <warptune/detail/support/spelling.hpp>
#include <warptune/problem/buffer.hpp>
#include <warptune/problem/detail/set_up.hpp>

namespace warptune::detail {

template <class... Arguments>
void add_needs(argument_needs& needs, const Arguments&... arguments);

template <class Argument>
void add_need(argument_needs& /*needs*/, const Argument& /*plain*/) {}

template <class Config>
void add_need(argument_needs& needs, const config_argument<Config>& /*config*/) {
  needs.config_types.push_back(signature_of_type<Config>());
}

template <class Config, class Member>
void add_need(argument_needs& needs, const member_argument<Config, Member>& /*member*/) {
  needs.config_types.push_back(signature_of_type<Config>());
}

template <class Result>
void add_need(argument_needs& needs, const set_up_argument<Result>& result) {
  needs.set_ups.push_back(result.index);
}

inline void add_need(argument_needs& needs, const count_argument& count) { needs.buffers.push_back(count.index); }

template <class T>
void add_need(argument_needs& needs, const buffer<T>& items) {
  add_need(needs, items.count());
}

template <class Function, class... Arguments>
void add_need(argument_needs& needs, const computed_argument<Function, Arguments...>& computed) {
  computed.arguments.apply([&](const auto&... each) { add_needs(needs, each...); });
}

template <class... Arguments>
void add_needs([[maybe_unused]] argument_needs& needs, const Arguments&... arguments) {
  (detail::add_need(needs, arguments), ...);
}

}  // namespace warptune::detail
