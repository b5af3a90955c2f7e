// A PTX module: its variables, and its kernels, which are decoded when first used.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "machine.hpp"

namespace stand_in {

using token_span = std::span<const std::string_view>;

struct variable {
  state_space space = state_space::global;
  std::string_view name;
  std::size_t size = 0;
  std::size_t alignment = 1;
  bool is_extern = false;
  std::vector<unsigned char> initial;
  std::uint64_t address = 0;  // for global and constant variables, once placed
};

/// Reads a declaration such as `.shared .align 4 .b8 name[128]`, with no semicolon.
variable parse_variable(token_span tokens);

/// A literal's bits; floating-point ones are "0f" or "0d" and hexadecimal digits.
std::optional<std::uint64_t> parse_literal(std::string_view text);

class module {
 public:
  module(std::string text, device_memory& memory);
  module(const module&) = delete;
  module& operator=(const module&) = delete;

  /// Null if the module has no such kernel.
  const kernel_code* kernel(const std::string& name);
  const variable* find_variable(std::string_view name);

 private:
  std::string text_;
  device_memory* memory_;
  std::vector<std::string_view> tokens_;
  std::map<std::string_view, token_span> entries_;
  std::map<std::string_view, variable> variables_;
  std::map<std::string, kernel_code> kernels_;
};

/// Decodes the tokens from a kernel's parameter list to its closing brace.
kernel_code decode_kernel(token_span tokens, module& owner);

}  // namespace stand_in
