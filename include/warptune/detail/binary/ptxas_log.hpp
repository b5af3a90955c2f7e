// Reads kernels' resources from what ptxas -v and nvlink -v print, alone or among the other lines of a build log.
#pragma once

#include <map>
#include <set>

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
    if (log.linking_)
      refuse("line {}: the log is cut short: {} has no 'used N registers' line", log.opened_at_,
             printable(log.linking_->symbol));
    return std::move(log).settled();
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
    follows_kernel_ = true;
    after_function_ = false;
  }

  /// A function that was compiled with a kernel follows that kernel's lines. One that was compiled apart, as
  /// relocatable code is, has a compile time of its own, or no kernel before it.
  void read_function(std::string_view line) {
    const std::int64_t stores = before(line, " bytes spill stores", INT32_MAX);
    const std::int64_t loads = before(line, " bytes spill loads", INT32_MAX);
    kernel_resources* kernel = open_ ? &*open_ : follows_kernel_ ? &kernels_.back() : nullptr;
    after_function_ = !open_;
    apart_ = apart_ || kernel == nullptr;
    if (kernel == nullptr) return;
    if (open_ && own_properties_)
      own_frames_[{kernel->symbol, kernel->arch}] = kernel->stack_bytes = before(line, " bytes stack frame", INT32_MAX);
    kernel->spill_store_bytes = kernel->spill_store_bytes.value_or(0) + stores;
    kernel->spill_load_bytes = kernel->spill_load_bytes.value_or(0) + loads;
    kernel->spills = kernel->spills || stores + loads > 0;
    if (!open_ && stores + loads > 0) with_callees_.insert(kernels_.size() - 1);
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
      recursive_.emplace(name->substr(0, name->find('\'')));
    } else if (linking_ && contains(line, " registers")) {
      if (!contains(line, " bytes lmem")) refuse("the list of resources is cut short");
      linking_->registers = static_cast<int>(before(line, " registers", 255));
      linking_->barriers = static_cast<int>(before(line, " barriers", 16));
      linking_->stack_bytes = before(line, " stack", INT32_MAX);
      linking_->shared_bytes = before(line, " bytes smem", 1 << 24);
      linked_.push_back(std::move(*linking_));
      linking_.reset();
    }
  }

  void read_line(std::string_view line, std::size_t number) {
    if (contains(line, "nvlink info") || contains(line, "nvlink warning")) return read_linker_line(line, number);
    if (const auto rest = after(line, "Compiling entry function '")) return open(*rest, number);
    if (const auto name = after(line, "Function properties for ")) own_properties_ = open_ && *name == open_->symbol;
    if (contains(line, " bytes stack frame")) return read_function(line);
    if (contains(line, "Compile time = ") && after_function_ && !open_) apart_ = true;
    if (contains(line, " bytes gmem")) follows_kernel_ = after_function_ = false;
    if (contains(line, "nvcc") &&
        (contains(line, " -rdc=true") || contains(line, " -dc ") || contains(line, " --relocatable-device-code=true")))
      apart_ = true;
    if (const auto rest = after(line, "Used "); rest && open_ && contains(*rest, " registers")) close(*rest);
  }

  /// The linker's figures replace the assembler's, which know nothing of functions in other files.
  std::vector<kernel_resources> settled() && {
    std::multimap<std::string, std::size_t> assembled;
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      assembled.emplace(kernels_[i].symbol, i);
      if (!kernels_[i].spill_store_bytes && kernels_[i].stack_bytes > 0)
        kernels_[i].spills_doubt = "the log lacks its line about spills";
      if (apart_ && linked_.empty()) kernels_[i].stage = code_stage::relocatable;
    }
    std::set<std::size_t> replaced;
    for (kernel_resources& each : linked_) {
      std::int64_t own_frame = 0;
      for (auto [own, end] = assembled.equal_range(each.symbol); own != end; ++own) {
        const kernel_resources& earlier = kernels_[own->second];
        if (each.arch != 0 && each.arch != earlier.arch) continue;
        each.arch = earlier.arch;
        each.spills = earlier.spills && !with_callees_.contains(own->second);
        own_frame = with_callees_.contains(own->second) ? 0 : own_frames_[{each.symbol, each.arch}];
        replaced.insert(own->second);
      }
      if (each.arch >= 90 && each.shared_bytes >= 1024) each.shared_bytes -= 1024;  // as in a cubin
      if (!each.spills && (each.stack_bytes > own_frame || recursive_.contains(each.symbol)))
        each.spills_doubt = "it has a stack, and nvlink does not say what for";
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
      if (!replaced.contains(i)) linked_.push_back(std::move(kernels_[i]));
    }
    return std::move(linked_);
  }

  std::vector<kernel_resources> kernels_;
  std::optional<kernel_resources> open_;
  std::size_t opened_at_ = 0;
  bool own_properties_ = false;
  bool follows_kernel_ = false;
  bool after_function_ = false;
  bool apart_ = false;                  // some code is relocatable
  std::set<std::size_t> with_callees_;  // kernels whose spills include those of the functions after them
  std::map<std::pair<std::string, int>, std::int64_t> own_frames_;
  std::vector<kernel_resources> linked_;
  std::optional<kernel_resources> linking_;
  std::set<std::string> recursive_;
};

}  // namespace warptune::detail
