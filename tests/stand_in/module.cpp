// Splits PTX text into tokens, and finds its variables and kernels.
#include "module.hpp"

#include <algorithm>
#include <cctype>

namespace stand_in {
namespace {

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  const auto in_word = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
  };
  while (!text.empty()) {
    std::size_t length = 1;
    // These directives end with their line and not with a semicolon.
    const auto directive = [&](std::string_view name) { return text.starts_with(name) && !in_word(text[name.size()]); };
    if (text.starts_with("//") || directive(".loc") || directive(".file") || directive(".version") ||
        directive(".target") || directive(".address_size")) {
      length = text.find('\n');
    } else if (text[0] == '"') {
      length = text.find('"', 1) + 1;
      tokens.push_back(text.substr(0, length));
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0 && text[0] != '\0') {
      while (in_word(text[0]) && length < text.size() && (in_word(text[length]) || text.substr(length, 2) == "::"))
        length += text[length] == ':' ? 2U : 1U;
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

/// The end of the top-level item at `first`: past its semicolon, or past the brace that closes its body.
std::size_t end_of_item(token_span tokens, std::size_t first) {
  int depth = 0;
  bool initializer = false;
  for (std::size_t at = first; at < tokens.size(); ++at) {
    initializer = initializer || (depth == 0 && tokens[at] == "=");
    depth += tokens[at] == "{" ? 1 : tokens[at] == "}" ? -1 : 0;
    if (depth == 0 && (tokens[at] == ";" || (tokens[at] == "}" && !initializer))) return at + 1;
  }
  return tokens.size();
}

}  // namespace

std::optional<std::uint64_t> parse_literal(std::string_view text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return std::nullopt;
  const std::string digits(text);
  const bool real =
      digits.size() > 2 && digits[0] == '0' && std::string_view("fFdD").find(digits[1]) != std::string_view::npos;
  char* end = nullptr;
  const std::uint64_t value = std::strtoull(digits.c_str() + (real ? 2 : 0), &end, real ? 16 : 0);
  if (*end != '\0' && *end != 'U') unsupported("the literal " + digits);
  return value;
}

variable parse_variable(token_span tokens) {
  variable made;
  std::size_t item = 1;
  std::size_t count = 1;
  std::size_t at = 0;
  for (; at < tokens.size() && tokens[at] != "="; ++at) {
    const std::string_view token = tokens[at];
    if (token == ".shared") made.space = state_space::shared;
    if (token == ".local") made.space = state_space::local;
    if (token == ".extern") made.is_extern = true;
    // After .ptr, an alignment is that of what the parameter points to.
    if (token == ".align" && std::find(tokens.begin(), tokens.end(), ".ptr") == tokens.end())
      made.alignment = parse_literal(tokens[at + 1]).value();
    if (token == "[") count *= parse_literal(tokens[at + 1]).value_or(0);
    if (const auto type = type_named(token.substr(1)); type && token[0] == '.') item = type->bytes();
    if (std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_' || token[0] == '$')
      made.name = token;
  }
  made.size = item * count;
  made.alignment = std::max(made.alignment, item);
  for (++at; at < tokens.size(); ++at) {
    if (tokens[at] == "{" || tokens[at] == "}" || tokens[at] == "," || tokens[at] == "-") continue;
    // An initializer that names a symbol leaves a null pointer, and following that is a fault.
    std::uint64_t value = parse_literal(tokens[at]).value_or(0);
    if (tokens[at - 1] == "-") value = 0 - value;
    for (std::size_t byte = 0; byte < item; ++byte)
      made.initial.push_back(static_cast<unsigned char>(value >> (8 * byte)));
  }
  made.initial.resize(made.size);
  return made;
}

module::module(std::string text, device_memory& memory) :text_(std::move(text)), memory_(&memory),
    tokens_(tokenize(text_)) {
  for (std::size_t first = 0; first < tokens_.size();) {
    const token_span item = token_span(tokens_).subspan(first, end_of_item(tokens_, first) - first);
    first += item.size();
    const auto keyword = std::find_if(item.begin(), item.end(), [](std::string_view each) {
      return each != ".visible" && each != ".weak" && each != ".extern";
    });
    if (*keyword == ".entry") entries_[keyword[1]] = token_span(keyword + 2, item.end());
    if (*keyword == ".global" || *keyword == ".const" || *keyword == ".shared") {
      variable declared = parse_variable(item.first(item.size() - 1));
      variables_[declared.name] = std::move(declared);
    }
  }
}

const kernel_code* module::kernel(const std::string& name) {
  const auto entry = entries_.find(name);
  if (entry == entries_.end()) return nullptr;
  if (!kernels_.contains(name)) kernels_[name] = decode_kernel(entry->second, *this);
  return &kernels_[name];
}

const variable* module::find_variable(std::string_view name) {
  const auto found = variables_.find(name);
  if (found == variables_.end()) return nullptr;
  variable& each = found->second;
  if (each.space == state_space::global && each.address == 0) {
    each.address = memory_->allocate(each.size);
    std::copy(each.initial.begin(), each.initial.end(), memory_->find(each.address, each.size)->bytes);
  }
  return &each;
}

}  // namespace stand_in
