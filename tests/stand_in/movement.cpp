// The meaning of the PTX instructions that move data: between registers, memory and the lanes of a warp.
#include "statement.hpp"

namespace stand_in {
namespace {

state_space take_space(statement& given) {
  const std::string_view name =
      given.take_any({"global", "const", "shared", "shared::cta", "shared::cluster", "local", "param"});
  if (name.starts_with("shared")) return state_space::shared;
  if (name == "local") return state_space::local;
  if (name == "param") return state_space::param;
  return name.empty() ? state_space::generic : state_space::global;
}

/// Threads take turns here, so memory is always coherent, and these only say how a GPU would get there.
void ignore_ordering(statement& given) {
  given.ignore({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "weak", "cta", "cluster", "gpu",
                "gl",       "sys",     "nc",      "ca",      "cg",      "cs", "cv",   "wb",  "wt",      "lu"});
}

action move(const statement& given) {
  const std::vector<int>& to = given.operands.at(0).slots;
  const std::vector<int>& from = given.operands.at(1).slots;
  if (from.front() == timer || from.front() == cycles) {
    return [to, in_cycles = from.front() == cycles](warp_state& warp, lane_mask active) {
      const block_state& block = *warp.block;
      const std::uint64_t now_ns = block.start_ns + block.slept_ns + block.instructions * block.cycle_ns;
      for_lanes(active, [&](unsigned i) { warp.out(to[0])[i] = in_cycles ? now_ns / block.cycle_ns : now_ns; });
    };
  }
  if (to.size() == 1 && from.size() == 1) return lanewise(given, [](word a, word, word, word) { return a; });
  const ptx_type part{'b', given.type().bits / static_cast<unsigned>(std::max(to.size(), from.size()))};
  return [=](warp_state& warp, lane_mask active) {
    for_lanes(active, [&](unsigned i) {
      word whole = from.size() == 1 ? warp.in(from[0])[i] : 0;
      for (std::size_t k = 0; from.size() > 1 && k < from.size(); ++k)
        whole |= part.extend(warp.in(from[k])[i]) << (k * part.bits);
      for (std::size_t k = 0; k < to.size(); ++k) warp.out(to[k])[i] = whole >> (k * part.bits);
    });
  };
}

template <std::size_t Bytes>
action load_or_store(statement& given) {
  const bool loads = given.opcode != "st";
  const operand address = given.operands.at(loads ? 1 : 0);
  const std::vector<int> data = given.operands.at(loads ? 0 : 1).slots;
  given.ignore({"v2", "v4"});
  return [=, space = take_space(given), type = given.type()](warp_state& warp, lane_mask active) {
    const lanes& base = warp.in(address.slots[0]);
    const auto offset = static_cast<word>(address.offset);
    const std::size_t size = Bytes * data.size();
    std::array<unsigned char*, 32> places{};
    const bool whole = active == ~lane_mask{0} && space == state_space::global;
    if (unsigned char* first = whole ? warp.block->resolve_coalesced(base, offset, size) : nullptr) {
      for (unsigned i = 0; i < 32; ++i) places[i] = first + i * size;
    } else {
      for_lanes(active, [&](unsigned i) { places[i] = warp.block->resolve(warp, i, space, base[i] + offset, size); });
    }
    for (std::size_t part = 0; part < data.size(); ++part) {
      if (loads) {
        lanes& values = warp.out(data[part]);
        for_lanes(active, [&](unsigned i) {
          word value = 0;
          std::memcpy(&value, places[i] + part * Bytes, Bytes);
          values[i] = type.extend(value);
        });
      } else {
        const lanes& values = warp.in(data[part]);
        for_lanes(active, [&](unsigned i) { std::memcpy(places[i] + part * Bytes, &values[i], Bytes); });
      }
    }
  };
}

using combiner = std::function<word(word old, word b, word c)>;

combiner take_combiner(statement& given) {
  const ptx_type t = given.type();
  const std::string_view op = given.take_any({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  given.ignore({"noftz"});
  if (op == "add" && t.floating()) {
    const auto sum = [t](word a, word b) { return t.from_real(t.real(a) + t.real(b)); };
    return [=](word old, word b, word) { return sum(old, b) | (t.pair ? sum(old >> 16U, b >> 16U) << 16U : 0); };
  }
  if (t.floating()) return {};
  if (op == "add") return [](word old, word b, word) { return old + b; };
  if (op == "min") return [t](word old, word b, word) { return t.less(b, old) ? b : old; };
  if (op == "max") return [t](word old, word b, word) { return t.less(old, b) ? b : old; };
  if (op == "and") return [](word old, word b, word) { return old & b; };
  if (op == "or") return [](word old, word b, word) { return old | b; };
  if (op == "xor") return [](word old, word b, word) { return old ^ b; };
  if (op == "exch") return [](word, word b, word) { return b; };
  if (op == "cas") return [](word old, word b, word c) { return old == b ? c : old; };
  if (op == "inc") return [](word old, word b, word) { return old >= b ? 0 : old + 1; };
  if (op == "dec") return [](word old, word b, word) { return old == 0 || old > b ? b : old - 1; };
  return {};
}

action atomic(statement& given) {
  const std::size_t first = given.opcode == "atom" ? 1 : 0;
  const combiner combine = take_combiner(given);
  if (!combine) return {};
  return [=, t = given.type(), space = take_space(given), address = given.operands.at(first),
          d = first == 1 ? given.slot(0) : sink, b = given.slot(first + 1),
          c = given.slot(first + 2)](warp_state& warp, lane_mask active) {
    for_lanes(active, [&](unsigned i) {
      unsigned char* bytes = warp.block->resolve(
          warp, i, space, warp.in(address.slots[0])[i] + static_cast<word>(address.offset), t.bytes());
      word old = 0;
      std::memcpy(&old, bytes, t.bytes());
      const word next = combine(t.extend(old), t.extend(warp.in(b)[i]), t.extend(warp.in(c)[i]));
      std::memcpy(bytes, &next, t.bytes());
      warp.out(d)[i] = old;
      ++warp.block->instructions;  // atomics of one warp take turns
    });
  };
}

action shuffle(statement& given) {
  const std::string_view mode = given.take_any({"up", "down", "bfly", "idx"});
  return [mode, d = given.slot(0), p = given.operands[0].second, a = given.slot(1), b = given.slot(2),
          c = given.slot(3)](warp_state& warp, lane_mask active) {
    const lanes values = warp.in(a);
    for_lanes(active, [&](unsigned i) {
      const auto bits = [&](int slot, unsigned shift) {
        return static_cast<unsigned>(warp.in(slot)[i] >> shift) & 31U;
      };
      const unsigned segment = bits(c, 8);
      const auto bound = static_cast<int>((i & segment) | (bits(c, 0) & ~segment));
      const auto source = static_cast<int>(mode == "up"     ? i - bits(b, 0)
                                           : mode == "down" ? i + bits(b, 0)
                                           : mode == "bfly" ? i ^ bits(b, 0)
                                                            : (i & segment) | (bits(b, 0) & ~segment));
      const bool inside = mode == "up" ? source >= bound : source <= bound;
      const unsigned lane = inside ? static_cast<unsigned>(source) : i;
      warp.out(d)[i] = ((active >> lane) & 1U) != 0 ? values[lane] : 0xcdcdcdcd;  // undefined on a GPU
      warp.out(p)[i] = inside ? 1 : 0;
    });
  };
}

/// Gives each lane the fold of `a` over the lanes that its member mask names.
template <class Fold>
action across_members(const statement& given, Fold fold) {
  return [fold, d = given.slot(0), a = given.slot(1), members = given.slot(2)](warp_state& warp, lane_mask active) {
    const lanes values = warp.in(a);
    for_lanes(active,
              [&](unsigned i) { warp.out(d)[i] = fold(values, active & static_cast<lane_mask>(warp.in(members)[i])); });
  };
}

action vote(statement& given) {
  const std::string_view mode = given.take_any({"ballot", "all", "any", "uni"});
  return across_members(
      given, [mode, flip = given.operands.at(1).negated ? 1U : 0U](const lanes& values, lane_mask members) -> word {
        lane_mask ballot = 0;
        for_lanes(members, [&](unsigned i) { ballot |= ((static_cast<lane_mask>(values[i]) & 1U) ^ flip) << i; });
        if (mode == "ballot") return ballot;
        return (mode == "any" ? ballot != 0 : ballot == members || (mode == "uni" && ballot == 0)) ? 1 : 0;
      });
}

}  // namespace

action memory_action(statement& given) {
  const std::string& op = given.opcode;
  if (op == "mov") return move(given);
  if (op == "cvta") {
    const bool to = given.take("to");
    const word window = window_of(take_space(given));
    return lanewise(given, [=](word a, word, word, word) { return to ? a - window : a + window; });
  }
  if (op == "mapa") {
    take_space(given);
    return lanewise(given, [](word address, word rank, word, word) {
      return (address & ~(word{0xff} << cluster_rank_bit)) | ((rank & 0xffU) + 1) << cluster_rank_bit;
    });
  }
  if (op != "ld" && op != "ldu" && op != "st" && op != "atom" && op != "red" && op != "membar" && op != "fence")
    return {};
  ignore_ordering(given);
  if (op == "membar" || op == "fence") return [](warp_state&, lane_mask) {};
  if (given.types.size() != 1) return {};
  if (op == "atom" || op == "red") return atomic(given);
  switch (given.type().bytes()) {
    case 1: return load_or_store<1>(given);
    case 2: return load_or_store<2>(given);
    case 4: return load_or_store<4>(given);
    default: return load_or_store<8>(given);
  }
}

action warp_action(statement& given, int& members) {
  const std::string& op = given.opcode;
  if (op == "trap") return [](warp_state&, lane_mask) { throw fault{cudaErrorLaunchFailure}; };
  if (op == "griddepcontrol" && !given.take_any({"wait", "launch_dependents"}).empty())
    return [](warp_state&, lane_mask) {};
  if (op == "nanosleep") {
    return [a = given.slot(0)](warp_state& warp, lane_mask active) {
      warp.block->slept_ns +=
          static_cast<std::uint32_t>(warp.in(a)[static_cast<std::size_t>(std::countr_zero(active))]);
    };
  }
  if (op == "activemask") {
    return [d = given.slot(0)](warp_state& warp, lane_mask active) {
      for_lanes(active, [&](unsigned i) { warp.out(d)[i] = active; });
    };
  }
  if (!given.take("sync")) return {};
  members = given.slot(given.operands.size() - 1);
  if (op == "bar" && given.take("warp")) return [](warp_state&, lane_mask) {};
  if (op == "shfl") return shuffle(given);
  if (op == "vote") return vote(given);
  if (op != "redux") return {};
  return across_members(given, [combine = take_combiner(given), t = given.type()](const lanes& values, lane_mask all) {
    word total = t.extend(values[static_cast<std::size_t>(std::countr_zero(all))]);
    for_lanes(all & (all - 1), [&](unsigned i) { total = combine(total, t.extend(values[i]), 0); });
    return total;
  });
}

}  // namespace stand_in
