// What the name of a vLLM or SGLang table says: the kernel, the sizes and the device.
//
// "E=8,N=14336,device_name=NVIDIA_H100_80GB_HBM3,dtype=fp8_w8a8.json" and "lora_expand,K=4096,device=NVIDIA_H200.json"
// are such names.
#pragma once

#include <warptune/detail/records/context.hpp>

namespace warptune::detail {

/// The parts between commas. A list such as "[128, 128]" becomes "128x128".
inline std::vector<std::string> vllm_name_parts(std::string_view stem) {
  std::vector<std::string> parts(1);
  bool in_list = false;
  for (const char c : stem) {
    if (c == '[' || c == ']') {
      in_list = c == '[';
    } else if (c == ',' && in_list) {
      parts.back() += 'x';
    } else if (c == ',') {
      parts.emplace_back();
    } else if (c != ' ' || !in_list) {
      parts.back() += c;
    }
  }
  return parts;
}

/// Most names leave the kernel to their folder, and only its sizes tell it.
inline std::string vllm_kernel_with(const fields& sizes) {
  const auto has = [&](std::string_view name) { return find_field(sizes, name) != nullptr; };
  if (has("E")) return "fused_moe";
  if (has("dstate")) return "selective_state_update";
  if (has("N") && has("K")) return "gemm";
  return "kernel";
}

/// Settings that are no sizes, such as the type, make another kernel. A name without a device says nothing.
inline context vllm_context(std::string_view stem) {
  context where;
  if (!contains(stem, "device_name=") && !contains(stem, "device=")) return where;
  // SGLang's table for the second product of a mixture of experts.
  const std::string_view suffix = stem.ends_with("_down") ? "_down" : "";
  stem.remove_suffix(suffix.size());

  std::string kernel;
  std::string settings;
  const std::vector<std::string> parts = vllm_name_parts(stem);
  for (const std::string& part : parts) {
    const std::size_t equals = std::min(part.find('='), part.size());
    const std::string name(trimmed(part.substr(0, equals)));
    const std::string value(trimmed(part.substr(std::min(equals + 1, part.size()))));
    const std::optional<std::int64_t> size = to_number<std::int64_t>(value);
    if (name == "device_name" || name == "device") {
      where.device.name = replaced(value, "_", " ");
    } else if (size >= 0) {
      where.problem.push_back({name, *size});
    } else if (value.empty() && &part == &parts.front()) {
      kernel = name;
    } else if (value.empty() || lowered(value) == "true") {
      settings += "_" + name;
    } else if (lowered(value) == "false") {
      settings += "_no_" + name;
    } else {
      settings += "_" + value;
    }
  }
  if (kernel.empty()) kernel = vllm_kernel_with(where.problem);
  where.kernel = kernel_id(kernel + settings + std::string(suffix));
  return where;
}

}  // namespace warptune::detail
