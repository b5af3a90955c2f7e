// Reads the tables that vLLM and SGLang keep for their Triton kernels: a config for each number of tokens, with no
// times.
//
// Each config becomes a decision. The first also holds the table's text, which is what an export gives back.
#pragma once

#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/formats/vllm_names.hpp>

namespace warptune::detail {

inline constexpr const char* vllm_tokens = "M";

/// Some of SGLang's tables have their configs under "buckets", beside other things.
inline json vllm_configs(const json& file) { return file.contains("buckets") ? file["buckets"] : file; }

inline bool has_numbered_object(const json& object) {
  if (!object.is_object()) return false;
  for (const auto& [key, value] : object.items()) {
    if (to_number<std::int64_t>(key) && value.is_object()) return true;
  }
  return false;
}

inline bool is_vllm_table(const json& file) { return has_numbered_object(vllm_configs(file)); }

struct vllm_entry {
  std::int64_t tokens = 0;
  fields config;  // without the parameters that are null
};

inline std::vector<vllm_entry> vllm_entries(const json& file) {
  std::vector<vllm_entry> entries;
  const json configs = vllm_configs(file);
  for (const auto& [key, config] : configs.items()) {
    if (key == "triton_version") continue;
    const std::optional<std::int64_t> tokens = to_number<std::int64_t>(key);
    if (!(tokens >= 0) || !(config.is_object() || config.is_null()))
      refuse("\"{}\" must be a number of tokens, with a config or null", printable(key));
    if (has_numbered_object(config))
      refuse("\"{}\" holds a table of its own, and warptune reads only tables that have one size as their key", key);
    vllm_entry& entry = entries.emplace_back(vllm_entry{.tokens = *tokens, .config = {}});
    for (const auto& [name, value] : config.items()) {
      if (!value.is_null()) entry.config.push_back({name, loose_scalar(value, name)});
    }
  }
  return entries;
}

/// `others` replace the sizes in the file's name.
inline std::vector<decision> read_vllm(const json& file, const std::string& stem, const fields& others,
                                       reader_notes& notes) {
  context shared = vllm_context(stem);
  if (!others.empty()) shared.problem = others;
  if (find_field(shared.problem, vllm_tokens) != nullptr)
    refuse("its keys are the size {}, so no other size may have that name", vllm_tokens);
  std::vector<decision> all;
  for (vllm_entry& entry : vllm_entries(file)) {
    if (entry.config.empty()) {
      notes.unused.count("key", "without a config, which only an export keeps");
      continue;
    }
    decision& made = all.emplace_back();
    made.where = shared;
    made.where.problem.insert(made.where.problem.begin(), {vllm_tokens, entry.tokens});
    made.contenders.emplace_back().config = std::move(entry.config);
  }
  if (!all.empty()) all.front().vllm_table = json_text(file);
  return all;
}

/// What the decisions of one table have in common.
inline context vllm_table_context(context where) {
  std::erase_if(where.problem, [](const field& each) { return each.name == vllm_tokens; });
  return where;
}

inline std::string vllm_table_text(const context& table) {
  const std::string sizes = table.problem.empty() ? "" : " at " + fields_text(table.problem);
  return printable(fmt::format("{}{} on {}", table.kernel.text(), sizes, table.device.name));
}

/// Two tables for one kernel, device and sizes never mix: the later replaces the earlier as a whole. The `decisions`
/// are in order of time.
inline void drop_replaced_vllm_tables(std::vector<decision>& decisions) {
  std::map<std::string, decision> latest;
  std::set<std::string> replaced_tables;
  for (const decision& each : decisions) {
    if (each.vllm_table.empty()) continue;
    const context table = vllm_table_context(each.where);
    decision& known = latest[table.key()];
    if (!known.vllm_table.empty() && known.vllm_table != each.vllm_table) {
      if (each.where.at.empty())
        refuse("two of the files are different tables of {}; give one, or import each with a --kernel of its own",
               vllm_table_text(table));
      replaced_tables.insert(vllm_table_text(table));
    }
    known = each;
  }
  for (const std::string& each : replaced_tables)
    warn(fmt::format("several tables of {} were imported, and only that of the newest file counts", each));

  std::set<std::tuple<std::string, scalar, std::string>> current;
  for (const auto& [key, holder] : latest) {
    for (const vllm_entry& entry : vllm_entries(parse_json(holder.vllm_table)))
      current.emplace(key, entry.tokens, fields_key(entry.config));
  }
  std::erase_if(decisions, [&](const decision& each) {
    const scalar* tokens = find_field(each.where.problem, vllm_tokens);
    if (each.where.source != origin::imported || tokens == nullptr) return false;
    const std::string key = vllm_table_context(each.where).key();
    return latest.contains(key) && !current.contains({key, *tokens, fields_key(each.contenders.front().config)});
  });
}

}  // namespace warptune::detail
