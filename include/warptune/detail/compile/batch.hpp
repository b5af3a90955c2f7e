// One run of the compiler over several variants, and what it made of each.
#pragma once

#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/binary/ptxas_log.hpp>
#include <warptune/detail/compile/cache.hpp>
#include <warptune/detail/compile/diagnose.hpp>
#include <warptune/detail/compile/shared_variables.hpp>
#include <warptune/detail/compile/variant_text.hpp>
#include <warptune/detail/process/child.hpp>

namespace warptune::detail {

/// A cubin's variable as the tuner's source spells it.
inline std::string variable_name(std::string_view symbol) {
  std::string name = usable_name(demangled(std::string(symbol)));
  for (std::size_t at = name.find("_GLOBAL__N_"); at != std::string::npos; at = name.find("_GLOBAL__N_"))
    name.erase(at, name.find("::", at) + 2 - at);
  return name.starts_with("_INTERNAL_") ? name.substr(name.find("::") + 2) : name;
}

/// The variables that one variant of a cubin can see, by their names in the user's source. `scope` is its copy's.
inline std::multimap<std::string, elf_file::symbol> variables_of(const elf_file& file, const std::string& scope) {
  std::multimap<std::string, elf_file::symbol> all;
  for (const elf_file::symbol& each : file.symbols()) {
    if (ELF64_ST_TYPE(each.entry.st_info) != STT_OBJECT || each.entry.st_shndx == SHN_UNDEF ||
        each.name.starts_with(variant_marker))
      continue;
    const std::string name = variable_name(each.name);
    if (contains(name, scope + "::") || !contains(name, "warptune_copy_") || !contains(name, "::"))
      all.emplace(replaced(name, scope + "::", ""), each);
  }
  return all;
}

/// Equal instructions in two modules may read tables that differ.
inline std::uint64_t data_hash(const elf_file& file, const std::multimap<std::string, elf_file::symbol>& variables) {
  hasher all;
  for (const auto& [name, each] : variables) {
    const elf_file::section& home = file.at(each.entry.st_shndx);
    if (home.bytes.empty() && each.entry.st_size <= 1) continue;  // CCCL's many empty objects
    all.add(name).add(home.bytes.empty() ? "" : slice(home.bytes, each.entry.st_value, each.entry.st_size));
  }
  return all.value();
}

class batch {
 public:
  batch(const recipe& how, variant_cache& cache, std::vector<row> rows, source_form form, const std::string& prologue)
      : how_(&how), cache_(&cache), rows_(std::move(rows)), form_(form) {
    replace_file(folder_ / how.source_name(), variant_text(how, rows_, form, prologue), durability::none);
    if (how.shares_variables()) replace_file(folder_ / exports_file, exports_text(how), durability::none);
    std::vector<std::string> command = how.command(form == source_form::repeated);
    command.insert(command.end(), {"-MD", "-MF", "inputs.d"});
    compiler_.emplace(command, how.environment(), folder_.path(), folder_);
  }
  const std::vector<row>& rows() const { return rows_; }
  source_form form() const { return form_; }
  std::string log() const { return read_file(folder_ / "log"); }
  bool succeeded() { return compiler_->ending() == 0; }

  /// How long it has run while it was watched. A gap in the watching may be a suspended job, so little of it counts.
  double seconds() const { return seconds_; }
  bool timed_well() const { return timed_well_; }

  bool ended() {
    count_time();
    return compiler_->ending().has_value();
  }

  void pause(bool now) {
    count_time();
    paused_ = now;
    compiler_->kill(now ? SIGSTOP : SIGCONT);
  }

  /// Whether the failure may be the machine's, and so must not be cached as the variant's. On a full disk the compiler
  /// cannot even write its complaint, so a failure counts only if there is one, and room.
  bool unlucky() {
    const std::string words = log();
    std::error_code failure;
    const fs::space_info disk = fs::space(folder_.path(), failure);
    const bool cramped = failure || (disk.capacity > 0 && disk.available < (std::uintmax_t{16} << 20U));
    return cramped || WIFSIGNALED(compiler_->ending().value_or(0)) || blames_machine(words) ||
           std::ranges::none_of(split(words, '\n'), is_error_line);
  }

  /// An error in a repeated file may come from the repeating, unless it is the assembler's and names the kernel.
  std::map<std::size_t, std::string> blamed() const {
    const std::string words = log();
    return form_ == source_form::repeated && !contains(words, "ptxas error") ? std::map<std::size_t, std::string>{}
                                                                             : blamed_variants(words, symbols());
  }

  extra_inputs reads() const {
    if (!file_exists(folder_ / "inputs.d")) return {};
    return extra_inputs_in(read_file(folder_ / "inputs.d"), folder_.path(), how_->build);
  }

  /// Moves the module of a batch that succeeded into the cache, and describes each variant in it.
  std::vector<compiled_variant> harvest() const {
    const std::string bytes = read_file(folder_ / ("module" + how_->extension()));
    const std::string module = cache_->store_module(bytes, how_->extension(), how_->compiles_members ? object() : "");
    std::vector<compiled_variant> all(rows_.size(), {"", module, "", {}, {}});
    const extra_inputs files = reads();
    for (compiled_variant& each : all) {
      each.as_built = form_ == source_form::whole;
      each.reads = files;
    }
    if (how_->makes_cubin) {
      describe_kernels(bytes, all);
      return all;
    }
    for (std::size_t slot = 0; slot < all.size(); ++slot) {
      all[slot].symbol = fmt::format("{}{}", variant_marker, slot);
      for (std::size_t i = 0; i < how_->constants.size(); ++i)
        all[slot].constants.push_back(fmt::format("warptune_constant_{}", i));
    }
    return all;
  }

 private:
  /// Each compiler has its own name for the object that it keeps.
  std::string object() const {
    for (const fs::directory_entry& each : fs::directory_iterator(folder_.path())) {
      if (each.path().string().ends_with("variants.o")) return read_file(each.path());
    }
    return "";
  }

  void count_time() {
    const double now = steady_seconds();
    const double gap = now - std::exchange(looked_at_, now);
    if (paused_) return;
    seconds_ += std::min(gap, 2.0);
    timed_well_ = timed_well_ && gap < 2;
  }

  std::map<std::size_t, std::string> symbols() const {
    return kernels_in_ptx(file_exists(folder_ / "variants.ptx") ? read_file(folder_ / "variants.ptx") : "");
  }

  void describe_kernels(const std::string& cubin, std::vector<compiled_variant>& all) const {
    const elf_file file(cubin);
    std::map<std::string, kernel_resources> kernels;
    for (const kernel_resources& each : cubin_reader(file).kernels()) kernels[each.symbol] = each;
    for (const kernel_resources& printed : ptxas_log::read(log())) {
      kernel_resources& each = kernels[printed.symbol];
      std::tie(each.spills, each.spill_store_bytes, each.spill_load_bytes) =
          std::tie(printed.spills, printed.spill_store_bytes, printed.spill_load_bytes);
    }
    std::multimap<std::string, elf_file::symbol> variables;
    std::map<std::size_t, std::string> names = symbols();
    for (std::size_t slot = 0; slot < all.size(); ++slot) {
      if (!kernels.contains(names[slot]))
        refuse("launch() needs a __global__ function; return enqueue() or call() for a host function");
      all[slot].symbol = names[slot];
      all[slot].resources = kernels[names[slot]];
      if (slot == 0 || form_ == source_form::repeated) variables = variables_of(file, copy_scope(slot));
      all[slot].resources.code_hash ^= data_hash(file, variables);
      for (const std::string& name : how_->constants) {
        const auto found = variables.find(name);
        all[slot].constants.emplace_back(found != variables.end() ? found->second.name : "");
      }
    }
  }

  const recipe* how_;
  variant_cache* cache_;
  std::vector<row> rows_;
  source_form form_;
  temporary_folder folder_;
  std::optional<child_process> compiler_;
  double looked_at_ = steady_seconds();
  double seconds_ = 0;
  bool timed_well_ = true;
  bool paused_ = false;
};

}  // namespace warptune::detail
