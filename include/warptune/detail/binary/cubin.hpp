// Reads each kernel's resources from a cubin. The attribute codes were matched against what ptxas -v prints.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include <warptune/detail/binary/elf.hpp>
#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

inline bool is_cubin(const elf_file& file) { return file.header().e_machine == EM_CUDA; }

inline int cubin_architecture(const elf_file& file) {
  const bool moved = file.header().e_ident[EI_ABIVERSION] >= 8;
  return static_cast<int>((file.header().e_flags >> (moved ? 8U : 0U)) & 0xffU);
}

/// Calls `visit` with the code and the payload of each record of an ".nv.info" section. A record is a format byte, an
/// attribute byte, and 16 bits: a value or, in format 4, the payload's length.
template <class Visit>
void read_attributes(std::string_view table, Visit visit) {
  for (std::size_t at = 0; at < table.size();) {
    const bool sized = read_at<std::uint8_t>(table, at) == 4;
    const std::size_t length = sized ? read_at<std::uint16_t>(table, at + 2) : 0;
    visit(read_at<std::uint8_t>(table, at + 1), sized ? slice(table, at + 4, length) : slice(table, at + 2, 2));
    at += 4 + length;
  }
}

class cubin_reader {
 public:
  explicit cubin_reader(const elf_file& file) : symbols_(file.symbols()), arch_(cubin_architecture(file)) {
    for (const elf_file::section& each : file.sections()) sections_.emplace(each.name, &each);
    constexpr unsigned entry_flag = 0x10;
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      const Elf64_Sym& entry = symbols_[i].entry;
      if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && (entry.st_other & entry_flag) != 0 &&
          entry.st_shndx != SHN_UNDEF) {
        kernels_[i] = read_kernel(std::string(symbols_[i].name));
        if (file.header().e_type == ET_REL) kernels_[i].stage = code_stage::relocatable;
      }
    }
    for_each_attribute(".nv.info", [&](unsigned code, std::string_view payload) {
      if (code != register_count && code != frame_size && code != least_stack) return;
      const auto found = kernels_.find(read_at<std::uint32_t>(payload, 0));
      const auto value = read_at<std::int32_t>(payload, 4);
      if (code == frame_size && value != 0) framed_.insert(read_at<std::uint32_t>(payload, 0));
      if (found == kernels_.end()) return;
      if (code == register_count) {
        found->second.registers = static_cast<int>(in_range(value, 255, "register count"));
        found->second.code_hash += static_cast<std::uint64_t>(value);
      }
      if (code != register_count) found->second.stack_bytes = std::max<std::int64_t>(found->second.stack_bytes, value);
    });
    read_calls();
    for (auto& [index, each] : kernels_) find_spills(index, each);
  }

  std::vector<kernel_resources> kernels() const {
    std::vector<kernel_resources> all;
    all.reserve(kernels_.size());
    for (const auto& [index, each] : kernels_) all.push_back(each);
    return all;
  }

 private:
  enum attribute : std::uint8_t {
    most_threads = 0x05,
    exact_threads = 0x10,
    frame_size = 0x11,
    least_stack = 0x12,
    register_count = 0x2f,
    toolkit_version = 0x37,
    cluster_dimensions = 0x3d,
    barrier_count = 0x4c,
    annotations = 0x55,
  };

  static std::int64_t in_range(std::int64_t value, std::int64_t most, const char* what) {
    if (value < 0 || value > most)
      throw error(std::string("it is damaged: a kernel's ") + what + " is " + std::to_string(value));
    return value;
  }

  const elf_file::section* find(const std::string& name) const {
    const auto found = sections_.find(name);
    return found == sections_.end() ? nullptr : found->second;
  }

  template <class Visit>
  void for_each_attribute(const std::string& name, Visit visit) const {
    if (const elf_file::section* table = find(name)) read_attributes(table->bytes, visit);
  }

  kernel_resources read_kernel(const std::string& symbol) const {
    kernel_resources kernel;
    kernel.symbol = symbol;
    kernel.arch = arch_;
    hasher code;
    if (const elf_file::section* text = find(".text." + symbol)) {
      code.add(text->bytes);
      kernel.barriers = static_cast<int>((text->header.sh_flags >> 20U) & 0x1fU);  // where toolkits before 12.6 keep it
    }
    // Equal instructions may still read different tables, or call different functions.
    if (const elf_file::section* table = find(".nv.constant2." + symbol)) code.add(table->bytes);
    for (const char* prefix : {".rel.text.", ".rela.text."}) {
      const elf_file::section* table = find(prefix + symbol);
      if (table == nullptr) continue;
      for (const auto& each : elf_file::relocations(*table)) {
        code.add(each.symbol < symbols_.size() && symbols_[each.symbol].name != symbol ? symbols_[each.symbol].name
                                                                                       : "");
      }
    }
    if (const elf_file::section* shared = find(".nv.shared." + symbol)) {
      const std::int64_t bytes = in_range(static_cast<std::int64_t>(shared->header.sh_size), 1 << 24, "shared memory");
      kernel.shared_bytes = without_reserved_shared(bytes, arch_);
    }
    for_each_attribute(".nv.info." + symbol, [&](unsigned attribute_code, std::string_view payload) {
      if (attribute_code == barrier_count) kernel.barriers = read_at<std::uint8_t>(payload, 0);
      if (attribute_code == most_threads || attribute_code == exact_threads) {
        std::int64_t threads = 1;
        for (const std::size_t at : {0U, 4U, 8U})
          threads *= in_range(read_at<std::int32_t>(payload, at), 1 << 20, "launch bound");
        kernel.launch_bound = static_cast<int>(std::min<std::int64_t>(threads, 1024));
      }
      if (attribute_code == cluster_dimensions) {
        const auto length = [&](std::size_t at) {
          return in_range(read_at<std::int32_t>(payload, at), 1 << 20, "cluster size");
        };
        kernel.fixed_cluster = {length(0), length(4), length(8)};
        code.add(payload);
      }
    });
    kernel.code_hash =
        code.add(std::to_string(kernel.shared_bytes) + " " + std::to_string(kernel.launch_bound)).value();
    return kernel;
  }

  /// A function that was compiled with its kernel is called $KERNEL$NAME. Linked code has a graph instead: pairs of
  /// symbols, in parts that start with (0, -PART). Part 1 has the calls, and part 4 the targets of indirect ones.
  void read_calls() {
    std::map<std::string_view, std::size_t> by_name;
    for (const auto& [index, each] : kernels_) by_name[symbols_[index].name] = index;
    for (std::size_t i = 0; i < symbols_.size(); ++i) {
      const std::string_view name = symbols_[i].name;
      const auto caller = name.starts_with('$') ? by_name.find(name.substr(1, name.find('$', 1) - 1)) : by_name.end();
      if (caller != by_name.end()) calls_.emplace(caller->second, i);
    }
    const elf_file::section* graph = find(".nv.callgraph");
    std::int32_t part = 0;
    for (std::size_t at = 0; graph != nullptr && at + 8 <= graph->bytes.size(); at += 8) {
      const auto to = read_at<std::int32_t>(graph->bytes, at + 4);
      if (to < 0) part = to;
      if (to > 0 && (part == -1 || part == -4) && static_cast<std::size_t>(to) < symbols_.size())
        calls_.emplace(read_at<std::uint32_t>(graph->bytes, at), to);
    }
  }

  /// Annotations of kind 1 mark the instructions that spill or refill a register. Without one, a function that has a
  /// stack frame may still spill: toolkits before 12.6 write no marks, and none marks the registers that a callee
  /// saves.
  void find_spills(std::size_t root, kernel_resources& kernel) const {
    std::vector<std::size_t> reached = {root};
    std::set<std::size_t> seen = {root};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const std::size_t function = reached[next];
      const std::string name(symbols_[function].name);
      bool marks = false;
      for_each_attribute(".nv.info." + name, [&](unsigned code, std::string_view payload) {
        if (code == toolkit_version && payload.size() >= 4) marks = read_at<std::uint32_t>(payload, 0) >= 126;
        if (code == annotations && payload.size() >= 4)
          kernel.spills = kernel.spills || read_at<std::uint32_t>(payload, 0) == 1;
      });
      if (function == root && !marks && kernel.stack_bytes > 0)
        kernel.spills_doubt =
            "it has a stack, and toolkits before 12.6 do not mark spills in machine code; inspect a log of -Xptxas -v";
      // The maths library's slow paths keep arrays on the stack.
      if (function != root && framed_.contains(function) && name.find("__internal_") == std::string::npos &&
          kernel.spills_doubt == nullptr)
        kernel.spills_doubt =
            "a function that it calls has a stack frame, which may hold saved registers; inline that function";
      for (auto [call, end] = calls_.equal_range(function); call != end; ++call) {
        if (seen.insert(call->second).second) reached.push_back(call->second);
      }
    }
    if (kernel.spills) kernel.spills_doubt = nullptr;
  }

  std::multimap<std::size_t, std::size_t> calls_;
  std::set<std::size_t> framed_;  // the functions that have a stack frame
  std::vector<elf_file::symbol> symbols_;
  int arch_;

  std::map<std::string_view, const elf_file::section*> sections_;
  std::map<std::size_t, kernel_resources> kernels_;
};

inline std::vector<kernel_resources> read_cubin(std::string_view bytes) {
  const elf_file file(bytes);
  if (!is_cubin(file)) throw error("it is an ELF file, but not a cubin");
  return cubin_reader(file).kernels();
}

}  // namespace warptune::detail
