// Reads the code of a generated header that tests sizes: a learned rule, and the bounds of a config's launches.
#pragma once

#include <warptune/detail/diff/header_cursor.hpp>
#include <warptune/detail/records/launch_region.hpp>

namespace warptune::detail {

class condition_reader {
 public:
  condition_reader(header_cursor& code, const std::vector<std::string>& sizes) : code_(&code), sizes_(&sizes) {}

  /// Adds the next statement of a rule, and those under it. `member_of` reads what a leaf returns.
  template <class Member>
  void read_rule(size_rule& rule, const Member& member_of, std::size_t depth = 0) {
    if (depth > 2 * most_rule_depth) code_->complain("the rule is too deep");
    if (code_->skip("return")) {
      rule.push_back({.config = member_of(code_->until(";"))});
      return code_->expect(";");
    }
    const std::size_t own = rule.size();
    code_->expect("if (");
    rule.push_back({.test = rule_test()});
    code_->expect(")");
    const bool is_block = code_->skip("{");
    read_rule(rule, member_of, depth + 1);
    if (is_block) code_->expect("}");
    rule[own].otherwise = rule.size();
    read_rule(rule, member_of, depth + 1);
  }

  /// The statements after a config's `case`.
  std::vector<launch_region> read_regions() {
    std::vector<launch_region> regions;
    while (code_->skip("if (")) {
      launch_region& region = regions.emplace_back();
      do {
        if (code_->skip("same_device")) {
          region.own_device = true;
        } else {
          if (!code_->skip("on.arch ==")) code_->expect("arch ==");
          region.archs.push_back(static_cast<int>(code_->until("|)").number(INT32_MAX)));
        }
      } while (code_->skip("||"));
      code_->expect(")");
      const bool is_block = code_->skip("{");
      region.boxes = returned_boxes();
      if (is_block) code_->expect("}");
    }
    regions.push_back({.other_archs = true, .boxes = returned_boxes()});
    return regions;
  }

 private:
  std::size_t size_place() {
    const auto found = std::ranges::find(*sizes_, code_->take().text);
    if (found == sizes_->end()) code_->complain("a size's name was expected");
    return static_cast<std::size_t>(found - sizes_->begin());
  }

  std::int64_t argument() {
    const std::int64_t value = code_->until(")").number();
    if (value == 0) code_->complain("a tile or a divisor must be 1 or more");
    code_->expect(")");
    return value;
  }

  std::vector<size_term> product() {
    std::vector<size_term> terms;
    do {
      terms.push_back({.size = size_place()});
      if (code_->skip(".tiles(")) terms.back().tile = argument();
    } while (code_->skip("*"));
    return terms;
  }

  size_test rule_test() {
    size_test test{.left = product()};
    if (code_->skip(".divisible_by(")) {
      test.divisor = argument();
      return test;
    }
    code_->expect("<=");
    test.limit = to_number<double>(replaced(joined(code_->until("*)").tokens, ""), "'", "")).value_or(-1);
    if (test.limit < 0) code_->complain("a number was expected");
    if (code_->skip("*")) test.right = product();
    return test;
  }

  /// A call of the shape function needs the source, so only the box before it counts.
  std::vector<size_box> returned_boxes() {
    code_->expect("return");
    if (code_->skip("false;")) return {};
    std::vector<size_box> boxes;
    do {
      size_box& box = boxes.emplace_back(size_box::everything(sizes_->size()));
      code_->skip("(");
      while (code_->skip("at.")) {
        const std::size_t size = size_place();
        const bool is_least = code_->skip(">=");
        if (!is_least) code_->expect("<=");
        (is_least ? box.least : box.most)[size] = code_->until("&|);").number();
        code_->skip("&&");
      }
      code_->skip(")");
    } while (code_->skip("||"));
    const std::string rest = joined(code_->until(";").tokens, "");
    const bool is_shape_call = rest.starts_with("shape_fits(") || contains(rest, "::launches(");
    if (!rest.empty() && rest != "true" && !is_shape_call) code_->complain("a size's bound was expected");
    code_->expect(";");
    return boxes;
  }

  header_cursor* code_;
  const std::vector<std::string>* sizes_;
};

}  // namespace warptune::detail
