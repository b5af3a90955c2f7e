// One PTX instruction, parsed but not yet given a meaning, and the shapes that most meanings take.
#pragma once

#include <algorithm>

#include "machine.hpp"

namespace stand_in {

struct operand {
  std::vector<int> slots;  // several for a vector such as {a, b}
  int second = sink;       // the predicate of "d|p"
  bool negated = false;
  std::int64_t offset = 0;  // of an address
};

struct statement {
  std::string opcode;
  std::vector<std::string> modifiers;  // a meaning takes those it knows; any left over make it unsupported
  std::vector<ptx_type> types;
  std::vector<operand> operands;

  bool take(std::string_view modifier) { return std::erase(modifiers, modifier) > 0; }

  /// The first of `options` that is present, or "".
  std::string_view take_any(std::initializer_list<std::string_view> options) {
    const auto* found = std::find_if(options.begin(), options.end(), [&](std::string_view each) { return take(each); });
    return found == options.end() ? "" : *found;
  }

  void ignore(std::initializer_list<std::string_view> options) {
    for (const std::string_view each : options) take(each);
  }

  ptx_type type() const { return types.at(0); }
  int slot(std::size_t index) const { return index < operands.size() ? operands[index].slots.at(0) : sink; }
};

/// d = function(a, b, c, e) on raw register bits, in every active lane.
template <class Function>
action lanewise(const statement& given, Function function) {
  return [function, d = given.slot(0), a = given.slot(1), b = given.slot(2), c = given.slot(3), e = given.slot(4)](
             warp_state& warp, lane_mask active) {
    const lanes& first = warp.in(a);
    const lanes& second = warp.in(b);
    const lanes& third = warp.in(c);
    const lanes& fourth = warp.in(e);
    lanes& result = warp.out(d);
    for_lanes(active, [&](unsigned i) {
      result[i] = static_cast<std::uint64_t>(function(first[i], second[i], third[i], fourth[i]));
    });
  };
}

using word = std::uint64_t;

// Each gives an empty action for an opcode that is not its own.
action integer_action(statement& given);
action floating_action(statement& given);
action conversion_action(statement& given);
action comparison_action(statement& given);
action memory_action(statement& given);
action warp_action(statement& given, int& members);

}  // namespace stand_in
