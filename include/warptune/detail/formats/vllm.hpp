// Reads the tables that vLLM and SGLang keep for their Triton kernels: a config for each number of tokens, with no
// times.
//
// The file's name holds the rest, as in "E=8,N=14336,device_name=NVIDIA_H100_80GB_HBM3,dtype=fp8_w8a8.json".
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

inline bool is_vllm_table(const json& file) {
  bool any = false;
  for (const auto& [key, value] : file.items()) any = any || (to_number<std::int64_t>(key) && value.is_object());
  return any;
}

/// Settings that are no sizes, such as the type, make another kernel. A name of another form says nothing.
inline context vllm_context(const std::string& stem) {
  context where;
  if (!contains(stem, "device_name=")) return where;
  std::string plain;
  bool bracketed = false;
  for (const char c : stem) {
    bracketed = c == '[' || (bracketed && c != ']');
    if (c != '[' && c != ']' && c != ' ') plain += c == ',' && bracketed ? 'x' : c;
  }
  std::string settings;
  for (const std::string_view part : split(plain, ',')) {
    const std::string name(part.substr(0, part.find('=')));
    const std::string_view value = part.substr(std::min(name.size() + 1, part.size()));
    if (name == "device_name") {
      where.device.name = replaced(value, "_", " ");
    } else if (const auto size = to_number<std::int64_t>(value); size >= 0) {
      where.problem.push_back({name, *size});
    } else {
      settings += "_" + (value.empty() || lowered(value) == "true" ? name : std::string(value));
    }
  }
  where.kernel = kernel_id((find_field(where.problem, "E") != nullptr ? "fused_moe" : "gemm") + settings);
  return where;
}

/// `others` replace the sizes in the file's name.
inline std::vector<decision> read_vllm(const json& file, const std::string& stem, const fields& others) {
  context shared = vllm_context(stem);
  if (!others.empty()) shared.problem = others;
  if (find_field(shared.problem, "M") != nullptr)
    refuse("its keys are the size M, so no other size may have that name");
  std::vector<decision> all;
  for (const auto& [key, config] : file.items()) {
    if (key == "triton_version") continue;
    const std::optional<std::int64_t> tokens = to_number<std::int64_t>(key);
    if (!(tokens >= 0) || !config.is_object())
      refuse("\"{}\" must be a number of tokens, with a config", printable(key));
    decision& made = all.emplace_back(decision{shared, false, {{}}, {}});
    made.where.problem.insert(made.where.problem.begin(), {"M", *tokens});
    for (const auto& [name, value] : config.items()) {
      if (value.is_null()) refuse("\"{}\" has no value for \"{}\"", key, printable(name));
      made.contenders[0].config.push_back({name, loose_scalar(value, name)});
    }
  }
  return all;
}

}  // namespace warptune::detail
