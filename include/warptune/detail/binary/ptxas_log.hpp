// Reads kernels' resources from what ptxas -v prints, alone or among the other lines of a build log.
#pragma once

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

class ptxas_log {
 public:
  /// Errors start with the line's number.
  static std::vector<kernel_resources> read(std::string_view text) {
    ptxas_log log;
    const std::vector<std::string_view> lines = split(text, '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      try {
        log.read_line(plain(lines[i]), i + 1);
      } catch (const error& failure) {
        refuse("line {}: {}", i + 1, failure.what());
      }
    }
    if (log.open_)
      refuse("line {}: the log is cut short: {} has no 'Used N registers' line", log.opened_at_,
             printable(log.open_->symbol));
    return std::move(log.kernels_);
  }

 private:
  /// The line without colour codes, and with single spaces.
  static std::string plain(std::string_view line) {
    std::string text;
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool unbreakable = line.substr(at).starts_with("\xc2\xa0");  // from a log that was copied off a web page
      const bool blank = line[at] == ' ' || line[at] == '\t' || unbreakable;
      at += unbreakable ? 1 : 0;
      if (line.substr(at).starts_with("\033[")) {
        at = std::min(line.find_first_of("mK", at), line.size());
      } else if (!blank || !text.ends_with(' ')) {
        text += blank ? ' ' : line[at];
      }
    }
    return std::string(trimmed(text));
  }

  static std::optional<std::string_view> after(std::string_view line, std::string_view marker) {
    const std::size_t found = line.find(marker);
    return found == std::string_view::npos ? std::nullopt : std::optional(line.substr(found + marker.size()));
  }

  /// The number before `label`, or 0 if the line has no such label. Old toolkits write sums such as "64+16".
  static std::int64_t before(std::string_view line, std::string_view label, std::int64_t most) {
    const std::size_t end = line.find(label);
    if (end == std::string_view::npos) return 0;
    line = line.substr(0, end);
    const std::string_view digits = line.substr(line.find_last_of(" >") + 1);
    std::int64_t total = 0;
    for (const std::string_view part : split(digits, '+')) {
      const auto value = to_number<std::int64_t>(part);
      if (!value || *value < 0 || *value > most) refuse("'{}' cannot be a count of{}", printable(digits), label);
      total += *value;
    }
    return total;
  }

  void open(std::string_view rest, std::size_t number) {
    if (open_) {
      refuse(
          "this kernel starts before that of line {} has ended; the log is cut, or parallel jobs have mixed their "
          "lines",
          opened_at_);
    }
    const std::string_view target = after(rest, "' for 'sm_").value_or("");
    const auto arch = to_number<int>(target.substr(0, target.find_first_not_of("0123456789")));
    if (!arch || !contains(target, "'")) refuse("the kernel's name or architecture is cut short");
    open_.emplace();
    open_->symbol = rest.substr(0, rest.find('\''));
    open_->arch = *arch;
    opened_at_ = number;
  }

  void close(std::string_view rest) {
    const std::string_view last = rest.substr(rest.rfind(' ') + 1);
    if (!contains(" registers barriers smem lmem size textures surfaces samplers ", " " + std::string(last) + " ") &&
        !last.ends_with(']')) {
      refuse("the list of resources is cut short");
    }
    open_->registers = static_cast<int>(before(rest, " registers", 255));
    open_->barriers = static_cast<int>(before(rest, " barriers", 16));
    open_->shared_bytes = before(rest, " bytes smem", 1 << 24);
    open_->stack_bytes = std::max(open_->stack_bytes, before(rest, " bytes cumulative stack", INT32_MAX));
    kernels_.push_back(std::move(*open_));
    open_.reset();
  }

  void read_line(std::string_view line, std::size_t number) {
    if (const auto rest = after(line, "Compiling entry function '")) return open(*rest, number);
    if (!open_) return;
    if (const auto name = after(line, "Function properties for ")) own_properties_ = *name == open_->symbol;
    if (contains(line, " bytes stack frame") && own_properties_) {
      open_->stack_bytes = before(line, " bytes stack frame", INT32_MAX);
      open_->spill_store_bytes = before(line, " bytes spill stores", INT32_MAX);
      open_->spill_load_bytes = before(line, " bytes spill loads", INT32_MAX);
      open_->spills = *open_->spill_store_bytes + *open_->spill_load_bytes > 0;
    }
    if (const auto rest = after(line, "Used "); rest && contains(*rest, " registers")) close(*rest);
  }

  std::vector<kernel_resources> kernels_;
  std::optional<kernel_resources> open_;
  std::size_t opened_at_ = 0;
  bool own_properties_ = false;
};

}  // namespace warptune::detail
