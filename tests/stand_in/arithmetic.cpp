// The meaning of PTX's arithmetic, conversions and comparisons.
#include "statement.hpp"

namespace stand_in {
namespace {

__extension__ using wide = __int128;

wide widened(ptx_type type, word raw) {
  return type.kind == 's' ? wide{static_cast<std::int64_t>(type.extend(raw))} : wide{type.extend(raw)};
}

word low_bits(word count) { return count >= 64 ? ~word{0} : (word{1} << count) - 1; }

action multiply(statement& given) {
  const ptx_type t = given.type();
  const word adds = given.opcode == "mad" ? ~word{0} : 0;
  const std::string_view part = given.take_any({"lo", "hi", "wide"});
  if (part != "hi")
    return lanewise(given, [=](word a, word b, word c, word) { return t.extend(a) * t.extend(b) + (c & adds); });
  return lanewise(given, [=](word a, word b, word c, word) {
    __extension__ using product = unsigned __int128;
    return static_cast<word>((static_cast<product>(widened(t, a)) * static_cast<product>(widened(t, b))) >> t.bits) +
           (c & adds);
  });
}

action bit_action(statement& given) {
  const ptx_type t = given.type();
  const std::string& op = given.opcode;
  if (op == "and") return lanewise(given, [](word a, word b, word, word) { return a & b; });
  if (op == "or") return lanewise(given, [](word a, word b, word, word) { return a | b; });
  if (op == "xor") return lanewise(given, [](word a, word b, word, word) { return a ^ b; });
  if (op == "not") return lanewise(given, [](word a, word, word, word) { return ~a; });
  if (op == "shl")
    return lanewise(given, [=](word a, word b, word, word) { return (b & 0xffffffff) >= t.bits ? 0 : a << (b & 63); });
  if (op == "shr")
    return lanewise(given,
                    [=](word a, word b, word, word) { return widened(t, a) >> std::min<word>(b & 0xffffffff, 64); });
  if (op == "popc") return lanewise(given, [=](word a, word, word, word) { return std::popcount(t.extend(a)); });
  if (op == "clz")
    return lanewise(given, [=](word a, word, word, word) { return t.bits - std::bit_width(t.extend(a)); });
  if (op == "brev") {
    return lanewise(given, [=](word a, word, word, word) {
      word reversed = 0;
      for (unsigned bit = 0; bit < t.bits; ++bit) reversed = reversed << 1U | ((a >> bit) & 1U);
      return reversed;
    });
  }
  if (op == "bfind" && t.kind == 'u') {
    return lanewise(given, [=, shift = given.take("shiftamt")](word a, word, word, word) -> word {
      const word width = std::bit_width(t.extend(a));
      return width == 0 ? ~word{0} : shift ? t.bits - width : width - 1;
    });
  }
  if (op == "bfe") {
    return lanewise(given, [=](word a, word b, word c, word) -> word {
      const word length = c & 0xff;
      const auto field = static_cast<word>(widened(t, a) >> std::min<word>(b & 0xff, 64));
      return length == 0 ? 0 : ptx_type{t.kind, static_cast<unsigned>(std::min<word>(length, 64))}.extend(field);
    });
  }
  if (op == "bfi") {
    return lanewise(given, [](word a, word b, word c, word e) {
      if ((c & 0xff) >= 64) return b;
      const word field = low_bits(e & 0xff) << (c & 0xff);
      return (b & ~field) | ((a << (c & 0xff)) & field);
    });
  }
  if (op == "prmt") {
    return lanewise(given, [](word a, word b, word c, word) {
      word result = 0;
      for (unsigned byte = 0; byte < 4; ++byte) {
        const word choice = c >> (4 * byte);
        const word picked = ((b << 32U | (a & 0xffffffff)) >> (8 * (choice & 7U))) & 0xff;
        result |= ((choice & 8U) == 0 ? picked : (picked >> 7U) * 0xff) << (8 * byte);
      }
      return result;
    });
  }
  if (op != "shf") return {};
  const bool left = given.take_any({"l", "r"}) == "l";
  const bool wraps = given.take_any({"wrap", "clamp"}) == "wrap";
  return lanewise(given, [=](word a, word b, word c, word) {
    const word by = wraps ? c & 31 : std::min<word>(c & 0xffffffff, 32);
    const word both = b << 32U | (a & 0xffffffff);
    return left ? both << by >> 32U : both >> by;
  });
}

/// Computes in double and rounds once more, which is exact for +, -, *, / and sqrt in the narrower types.
template <class Function>
action real_valued(const statement& given, Function function) {
  const ptx_type t = given.type();
  const auto one = [=](ptx_type type, word a, word b, word c) {
    return type.from_real(function(type.real(a), type.real(b), type.real(c)));
  };
  if (t.bits == 32)
    return lanewise(given, [=](word a, word b, word c, word) { return one(ptx_type{'f', 32}, a, b, c); });
  return lanewise(given, [=](word a, word b, word c, word) {
    return one(t, a, b, c) | (t.pair ? one(t, a >> 16U, b >> 16U, c >> 16U) << 16U : 0);
  });
}

double to_integral(std::string_view rounding, double value) {
  if (rounding == "rzi") return std::trunc(value);
  if (rounding == "rmi") return std::floor(value);
  if (rounding == "rpi") return std::ceil(value);
  return rounding == "rni" ? std::nearbyint(value) : value;
}

}  // namespace

action integer_action(statement& given) {
  if (given.types.size() != 1 || given.type().floating()) return {};
  const ptx_type t = given.type();
  const std::string& op = given.opcode;
  if (op == "add") return lanewise(given, [](word a, word b, word, word) { return a + b; });
  if (op == "sub") return lanewise(given, [](word a, word b, word, word) { return a - b; });
  if (op == "neg") return lanewise(given, [](word a, word, word, word) { return 0 - a; });
  if (op == "abs") return lanewise(given, [=](word a, word, word, word) { return widened(t, a) < 0 ? 0 - a : a; });
  if (op == "min")
    return lanewise(given, [=](word a, word b, word, word) { return std::min(widened(t, a), widened(t, b)); });
  if (op == "max")
    return lanewise(given, [=](word a, word b, word, word) { return std::max(widened(t, a), widened(t, b)); });
  if (op == "mul" || op == "mad") return multiply(given);
  if (op == "div")
    return lanewise(given,
                    [=](word a, word b, word, word) { return t.extend(b) == 0 ? -1 : widened(t, a) / widened(t, b); });
  if (op == "rem")
    return lanewise(given,
                    [=](word a, word b, word, word) { return t.extend(b) == 0 ? -1 : widened(t, a) % widened(t, b); });
  return bit_action(given);
}

action floating_action(statement& given) {
  if (given.types.size() != 1 || !given.type().floating()) return {};
  const std::string& op = given.opcode;
  given.ignore({"rn", "approx", "full", "ftz"});
  if (op == "add") return real_valued(given, [](double a, double b, double) { return a + b; });
  if (op == "sub") return real_valued(given, [](double a, double b, double) { return a - b; });
  if (op == "mul") return real_valued(given, [](double a, double b, double) { return a * b; });
  if (op == "div") return real_valued(given, [](double a, double b, double) { return a / b; });
  if (op == "fma" && given.type().bits == 64)
    return real_valued(given, [](double a, double b, double c) { return std::fma(a, b, c); });
  if (op == "fma" && given.type().bits == 32 && given.take("rm")) {  // expf relies on this direction
    return real_valued(given, [](double a, double b, double c) {
      const auto nearest = static_cast<float>(a * b + c);
      return static_cast<double>(static_cast<double>(nearest) > a * b + c ? std::nextafter(nearest, -HUGE_VALF)
                                                                          : nearest);
    });
  }
  if (op == "fma") return real_valued(given, [](double a, double b, double c) { return a * b + c; });
  if (op == "neg") return real_valued(given, [](double a, double, double) { return -a; });
  if (op == "abs") return real_valued(given, [](double a, double, double) { return std::abs(a); });
  if (op == "min") return real_valued(given, [](double a, double b, double) { return std::fmin(a, b); });
  if (op == "max") return real_valued(given, [](double a, double b, double) { return std::fmax(a, b); });
  if (op == "copysign") return real_valued(given, [](double a, double b, double) { return std::copysign(b, a); });
  const std::map<std::string, double (*)(double)> functions = {{"rcp", [](double a) { return 1 / a; }},
                                                               {"sqrt", [](double a) { return std::sqrt(a); }},
                                                               {"rsqrt", [](double a) { return 1 / std::sqrt(a); }},
                                                               {"ex2", [](double a) { return std::exp2(a); }},
                                                               {"lg2", [](double a) { return std::log2(a); }},
                                                               {"sin", [](double a) { return std::sin(a); }},
                                                               {"cos", [](double a) { return std::cos(a); }},
                                                               {"tanh", [](double a) { return std::tanh(a); }}};
  const auto found = functions.find(op);
  if (found == functions.end()) return {};
  return real_valued(given, [function = found->second](double a, double, double) { return function(a); });
}

action conversion_action(statement& given) {
  if (given.opcode != "cvt" || given.types.size() != 2) return {};
  const ptx_type to = given.types[0];
  const ptx_type from = given.types[1];
  if (!to.floating() && !from.floating())
    return lanewise(given, [=](word a, word, word, word) { return to.extend(from.extend(a)); });
  given.ignore({"rn", "ftz"});
  const std::string_view rounding = given.take_any({"rzi", "rmi", "rpi", "rni"});
  const bool saturates = given.take("sat");
  const auto value = [=](word raw) {
    return from.floating() ? to_integral(rounding, from.real(raw)) : static_cast<double>(widened(from, raw));
  };
  if (to.pair)
    return lanewise(given,
                    [=](word a, word b, word, word) { return to.from_real(value(a)) << 16U | to.from_real(value(b)); });
  if (to.floating()) {
    return lanewise(given, [=](word a, word, word, word) {
      return to.from_real(saturates ? std::fmin(std::fmax(value(a), 0), 1) : value(a));
    });
  }
  const wide most = (wide{1} << (to.bits - (to.kind == 's' ? 1 : 0))) - 1;
  return lanewise(given, [=](word a, word, word, word) {
    const double real = std::isnan(value(a)) ? 0 : std::clamp(value(a), -0x1p100, 0x1p100);
    return std::clamp(static_cast<wide>(real), to.kind == 's' ? -most - 1 : 0, most);
  });
}

action comparison_action(statement& given) {
  if (given.opcode == "selp")
    return lanewise(given, [](word a, word b, word c, word) { return (c & 1U) != 0 ? a : b; });
  if (given.opcode != "setp" || given.type().pair || given.operands.size() != 3 || given.operands[0].second != sink)
    return {};
  // The outcomes that make a test true: bit 0 for less, 1 for equal, 2 for greater and 3 for unordered.
  const std::map<std::string, unsigned> tests = {
      {"lt", 1}, {"lo", 1},  {"eq", 2},  {"le", 3},  {"ls", 3},   {"gt", 4},   {"hi", 4},   {"ne", 5},   {"ge", 6},
      {"hs", 6}, {"num", 7}, {"nan", 8}, {"ltu", 9}, {"equ", 10}, {"leu", 11}, {"gtu", 12}, {"neu", 13}, {"geu", 14}};
  const auto test = std::find_if(tests.begin(), tests.end(), [&](const auto& each) { return given.take(each.first); });
  if (test == tests.end()) return {};
  given.ignore({"ftz"});
  const auto judge = [outcomes = test->second](auto a, auto b) {
    return (outcomes >> (a < b ? 0U : a == b ? 1U : a > b ? 2U : 3U)) & 1U;
  };
  const ptx_type t = given.type();
  if (t.floating()) return lanewise(given, [=](word a, word b, word, word) { return judge(t.real(a), t.real(b)); });
  const word flip = t.kind == 's' ? word{1} << 63U : 0;
  return lanewise(given, [=](word a, word b, word, word) { return judge(t.extend(a) ^ flip, t.extend(b) ^ flip); });
}

}  // namespace stand_in
