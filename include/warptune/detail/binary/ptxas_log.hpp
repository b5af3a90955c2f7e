// Reads kernels' resources from what ptxas -v and nvlink -v print, alone or among the other lines of a build log.
#pragma once

#include <warptune/detail/binary/log_facts.hpp>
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
    if (log.linking_)
      refuse("line {}: the log is cut short: {} has no 'used N registers' line", log.opened_at_,
             printable(log.linking_->symbol));
    log.place_function(false);
    return std::move(log.facts_).kernels();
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
    own_frame_bytes_ = 0;
    spills_itself_ = false;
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
    facts_.assembled.push_back({std::move(*open_), mode_, own_frame_bytes_, spills_itself_});
    open_.reset();
    follows_kernel_ = true;
  }

  struct spill_bytes {
    std::int64_t stores;
    std::int64_t loads;

    void add_to(kernel_resources& kernel) const {
      kernel.spill_store_bytes = kernel.spill_store_bytes.value_or(0) + stores;
      kernel.spill_load_bytes = kernel.spill_load_bytes.value_or(0) + loads;
      kernel.spills = kernel.spills || stores + loads > 0;
    }
  };

  void read_frame(std::string_view line) {
    const spill_bytes read{before(line, " bytes spill stores", INT32_MAX),
                           before(line, " bytes spill loads", INT32_MAX)};
    if (!open_) {
      place_function(false);
      function_ = read;
      return;
    }
    read.add_to(*open_);
    if (!own_properties_) return;
    own_frame_bytes_ = open_->stack_bytes = before(line, " bytes stack frame", INT32_MAX);
    spills_itself_ = read.stores + read.loads > 0;
  }

  /// A function that was compiled with a kernel follows that kernel's lines. One that was compiled apart has a compile
  /// time of its own, or no kernel before it.
  void place_function(bool has_own_time) {
    if (!function_) return;
    if (follows_kernel_ && !has_own_time && mode_ != compile_mode::relocatable) {
      function_->add_to(facts_.assembled.back().resources);
      facts_.assembled.back().has_callees = true;
    } else {
      facts_.has_lone_function = facts_.has_lone_function || mode_ == compile_mode::unknown;
      facts_.lone_function_spills = facts_.lone_function_spills || function_->stores + function_->loads > 0;
    }
    function_.reset();
  }

  /// nvlink names the architecture only if it links for several.
  void read_linker_line(std::string_view line, std::size_t number) {
    if (const auto rest = after(line, "Function properties for '")) {
      const std::string_view target = after(line, "(target: sm_").value_or("");
      linking_.emplace();
      linking_->symbol = rest->substr(0, rest->find('\''));
      linking_->arch = to_number<int>(target.substr(0, target.find_first_not_of("0123456789"))).value_or(0);
      opened_at_ = number;
    } else if (const auto name = after(line, "Stack size for entry function '")) {
      facts_.recursive.emplace(name->substr(0, name->find('\'')));
    } else if (linking_ && contains(line, " registers")) {
      if (!contains(line, " bytes lmem")) refuse("the list of resources is cut short");
      linking_->registers = static_cast<int>(before(line, " registers", 255));
      linking_->barriers = static_cast<int>(before(line, " barriers", 16));
      linking_->stack_bytes = before(line, " stack", INT32_MAX);
      linking_->shared_bytes = before(line, " bytes smem", 1 << 24);
      facts_.linked.push_back(std::move(*linking_));
      linking_.reset();
    }
  }

  void read_line(std::string_view line, std::size_t number) {
    if (contains(line, "ptxas") || contains(line, "nvcc")) place_function(contains(line, "Compile time = "));
    if (contains(line, "nvlink info") || contains(line, "nvlink warning")) return read_linker_line(line, number);
    if (const auto rest = after(line, "Compiling entry function '")) return open(*rest, number);
    if (const auto name = after(line, "Function properties for ")) own_properties_ = open_ && *name == open_->symbol;
    if (contains(line, " bytes stack frame")) return read_frame(line);
    if (contains(line, " bytes gmem")) follows_kernel_ = false;
    if (const std::optional<compile_mode> mode = mode_of_command(line)) mode_ = *mode;
    if (const auto rest = after(line, "Used "); rest && open_ && contains(*rest, " registers")) close(*rest);
  }

  log_facts facts_;
  compile_mode mode_ = compile_mode::unknown;
  std::optional<kernel_resources> open_;
  std::optional<kernel_resources> linking_;
  std::optional<spill_bytes> function_;  // the last one, until the next line shows whose it is
  std::size_t opened_at_ = 0;
  std::int64_t own_frame_bytes_ = 0;
  bool spills_itself_ = false;
  bool own_properties_ = false;
  bool follows_kernel_ = false;
};

}  // namespace warptune::detail
