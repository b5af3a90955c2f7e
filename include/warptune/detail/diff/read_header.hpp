// Reads a generated header back as the tables that its look-up follows.
//
// Today's headers have a list of rows for each device, and a row spells its config. Earlier ones have one list of
// `entries`, which give configs by number.
#pragma once

#include <warptune/detail/diff/read_departures.hpp>
#include <warptune/detail/diff/read_members.hpp>
#include <warptune/detail/support/files.hpp>
#include <warptune/detail/table/borrowing.hpp>
#include <warptune/detail/table/header_alternatives.hpp>
#include <warptune/detail/table/header_targets.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

class kernel_reader {
 public:
  /// `tokens` are those of all the kernel's namespaces.
  kernel_reader(const std::string& name, std::span<const header_token> tokens)
      : code_(tokens), is_numbered_(code_.has("> entries {")) {
    table_.schema.kernel = kernel_id(name);
  }

  kernel_table run() && {
    if (!code_.has("dispatch(")) code_.complain("the header is cut short");
    read_names();
    read_configs();
    if (is_numbered_) read_numbered_devices();
    if (!is_numbered_ && code_.has("groups[] = {")) read_named_devices();
    table_.pinned = table_.pinned && table_.devices.empty();
    return std::move(table_);
  }

 private:
  struct alternative {
    std::string name;
    std::vector<std::string> members;
  };

  std::size_t size_count() const { return table_.schema.sizes.size(); }

  void read_names() {
    kernel_schema& schema = table_.schema;
    schema.sizes = members_in(code_.after("struct sizes {"));
    for (const char* start : {"struct config {", "struct tuned_members {"}) {
      if (code_.has(start)) members_ = members_in(code_.after(start));
    }
    if (code_.has("alternative_names[] = {")) read_alternatives();
    if (code_.has("valid(configs[") || code_.has("is_valid(0,") || code_.has("valid_for_keys(")) {
      schema.config_type = "config";
      schema.valid_sizes = static_cast<int>(size_count());
    }
    if (code_.has("int incumbent_at("))
      schema.heuristic = schema_heuristic{.function = function_after(code_, "const config chosen(")};
    if (header_cursor search = code_; search.seek("::nearest<")) {
      std::vector<std::string> arguments = search.until(">").tokens;
      std::erase(arguments, ",");
      const std::size_t place = is_numbered_ ? 5 : 2;
      const auto bits =
          place < arguments.size() ? to_number<std::uint64_t>(replaced(arguments[place], "U", "")) : std::nullopt;
      if (!bits) search.complain("the exact sizes were expected");
      for (std::size_t i = 0; i < std::min<std::size_t>(size_count(), 64); ++i) {
        if ((*bits >> i & 1U) != 0) schema.exact_sizes.push_back(schema.sizes[i]);
      }
    }
  }

  void read_alternatives() {
    const list_element names = code_.after("alternative_names[] = {").list();
    for (const list_element& each : names.elements) {
      const std::string name = literal_value(each.tokens);
      alternatives_[alternative_struct(name)] = {name,
                                                 members_in(code_.after("struct " + alternative_struct(name) + " {"))};
    }
  }

  fields config_in(const list_element& list) const {
    if (alternatives_.empty()) return config_values(list, members_);
    const auto found = alternatives_.find(joined(list[0].tokens, ""));
    if (found == alternatives_.end()) refuse("{}: a config needs one of the alternatives", list.line);
    return with_alternative(found->second.name, config_values(list[0], found->second.members));
  }

  void read_configs() {
    const list_element configs = code_.after("configs[] = {").list();
    table_.pinned = !contains(configs[0].note, "the default");
    for (const list_element& each : configs.elements) {
      if (contains(each.note, "a fallback")) table_.fallbacks.push_back(table_.configs.size());
      table_.configs.push_back({.values = config_in(each),
                                .only_on = only_on_in(each.note),
                                .is_heuristics = contains(each.note, "of the heuristic")});
    }
    table_.schema.default_config = table_.configs.front().values;
  }

  std::size_t config_place(const list_element& given) const {
    if (is_numbered_) return given.place_among(table_.configs.size());
    const auto found = std::ranges::find(table_.configs, config_in(given), &table_config::values);
    if (found == table_.configs.end()) refuse("{}: this config is not among the header's", given.line);
    return static_cast<std::size_t>(found - table_.configs.begin());
  }

  void read_numbered_devices() {
    const std::vector<list_element> rows = array_in(code_, "entries");
    std::span<const list_element> rest = rows;
    for (const list_element& group : array_in(code_, "groups")) {
      const std::size_t count = group[2].place_among(rest.size() + 1);
      add_device(group, rest.first(count), std::to_string(table_.devices.size()));
      if (code_.has("entry.shared_bytes >")) add_shared_limits(table_.devices.back(), rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void read_named_devices() {
    header_cursor rows = code_;
    const list_element groups = code_.after("groups[] = {").list();
    for (const list_element& group : groups.elements) {
      rows = rows.after("constexpr table_row");
      const std::string name = rows.take().text;
      rows.expect("[] = {");
      add_device(group, rows.list().elements, name);
    }
  }

  /// `name` ends the names of the device's rule, exceptions and bounds.
  void add_device(const list_element& group, std::span<const list_element> rows, const std::string& name) {
    if (rows.empty()) refuse("{}: this device has no row", group.line);
    device_table& device = table_.devices.emplace_back();
    device.device.arch = static_cast<int>(group[0].number(INT32_MAX));
    device.device.name = literal_value(group[1].tokens);
    device.estimated = group.elements.size() > 3 && joined(group[3].tokens, "") == "true";
    const auto says_cpu = [](const list_element& each) {
      return !each.elements.empty() && each[0].number() == cpu_family;
    };
    device.kind = std::ranges::any_of(group.elements, says_cpu) ? target::cpu()
                                                                : target_of(device.device.arch, device.device.name);
    for (const list_element& each : rows) {
      table_entry& entry = device.entries.emplace_back();
      entry.sizes = row_sizes(each[0], size_count());
      entry.config = config_place(each[1]);
      read_row_note(entry, each.note);
    }
    if (code_.has("rule_" + name)) read_rule(device, name);
    if (code_.has("bool fits_" + name + "(")) read_bounds(device, name);
    if (code_.has("departures_" + name)) read_departures(device, name);
  }

  void read_departures(device_table& device, const std::string& name) const {
    const list_element all = code_.after("departures_" + name + "[] = {").list();
    for (const list_element& each : all.elements) {
      device.departures.push_back({.supported = box_in(each[1], size_count()),
                                   .entry = each[0].place_among(device.entries.size()),
                                   .incumbent = config_place(each[2])});
    }
  }

  void read_rule(device_table& device, const std::string& name) const {
    const auto member_of = [&](const list_element& given) {
      if (!is_numbered_) return given.place_among(device.entries.size());
      const auto found = std::ranges::find(device.entries, config_place(given), &table_entry::config);
      if (found == device.entries.end()) refuse("{}: this config has no row", given.line);
      return static_cast<std::size_t>(found - device.entries.begin());
    };
    learned_table learned;
    header_cursor body = code_.after("rule_" + name).after(is_numbered_ ? ") {" : "const {");
    condition_reader(body, table_.schema.sizes).read_rule(learned.rule, member_of);
    for (const list_element& each : array_in(code_, "exceptions_" + name))
      learned.exceptions.push_back({.sizes = row_sizes(each[0], size_count()), .member = member_of(each[1])});
    // A header shows no other tuned sizes.
    learned.tuned = learned.exceptions;
    for (const table_entry& each : device.entries) learned.tuned.push_back({.sizes = each.sizes});
    if (code_.has("departs_" + name)) learned.departure = departure_rule_in(code_, name, table_.schema.sizes);
    device.learned = std::move(learned);
  }

  void read_bounds(device_table& device, const std::string& name) const {
    header_cursor body = code_.after("bool fits_" + name + "(").after("switch (index) {");
    while (!body.skip("default")) {
      std::vector<std::size_t> configs;
      while (body.skip("case")) {
        configs.push_back(config_place(body.skip("place_of({") ? body.list() : body.until(":")));
        body = body.after(":");
      }
      const config_reach reach{.basis = reach_basis::probed,
                               .regions = condition_reader(body, table_.schema.sizes).read_regions()};
      for (const std::size_t each : configs) device.reaches.emplace(each, reach);
    }
  }

  /// Before headers had bounds, a row served another architecture only if that had its shared bytes.
  void add_shared_limits(device_table& device, std::span<const list_element> rows) const {
    for (const list_element& each : rows) {
      const std::int64_t bytes = each[2].number();
      if (bytes <= default_shared_bytes) continue;
      launch_region region{
          .own_device = true, .archs = {device.device.arch}, .boxes = {size_box::everything(size_count())}};
      for (const architecture& other : architectures) {
        if (other.shared_bytes_per_block() >= bytes) region.archs.push_back(other.number);
      }
      device.reaches.insert_or_assign(config_place(each[1]),
                                      config_reach{.basis = reach_basis::untold, .regions = {region}});
    }
  }

  header_cursor code_;
  bool is_numbered_;
  std::vector<std::string> members_;
  std::map<std::string, alternative> alternatives_;  // by the name of their struct
  kernel_table table_;
};

using namespace_tokens = std::map<std::string, std::vector<header_token>>;

/// The namespaces whose names follow `start`. Each opens once for its table and once for its look-up.
inline namespace_tokens namespaces_in(std::span<const header_token> tokens, const std::string& start) {
  namespace_tokens all;
  for (header_cursor code(tokens); code.seek(start);) {
    std::vector<header_token>& own = all[code.take().text];
    code.expect("{");
    std::ranges::copy(code.block(), std::back_inserter(own));
  }
  return all;
}

/// A kernel's table, or one for each member of a family.
inline std::vector<kernel_table> tables_in(const std::string& name, std::span<const header_token> tokens,
                                           std::string_view header) {
  const std::vector<listed_member> members = members_of(name, header_cursor(tokens));
  if (members.empty()) return {kernel_reader(name, tokens).run()};
  std::map<std::string, kernel_table> written;
  for (const auto& [table, own] : namespaces_in(tokens, "namespace"))
    written.emplace(table, kernel_reader(name, own).run());
  std::vector<kernel_table> tables;
  for (const listed_member& each : members) {
    const auto found = written.find(each.table);
    if (found == written.end()) refuse("{}: this table is not among the family's", each.line);
    kernel_table& table = tables.emplace_back(each.is_borrowed ? without_evidence(found->second) : found->second);
    table.schema.kernel = each.kernel;
    if (std::optional<schema_heuristic>& own = table.schema.heuristic; own && own->function.empty())
      own->function = function_after(header_cursor(tokens), "return typename table::config(");
    if (each.is_borrowed) table.lender = lender_in_summary(header, each.kernel);
  }
  return tables;
}

/// Whether a file is meant as a header, and not as results.
inline bool is_source_code(std::string_view text, const fs::path& file) {
  const auto opens_with = [&](std::string_view start) { return trimmed(text).starts_with(start); };
  return std::ranges::any_of(std::array{"//", "/*", "#pragma", "#include", "#if"}, opens_with) ||
         is_among(" .h .hh .hpp .hxx .cuh .cu .cpp ", lowered(file.extension().string()));
}

inline std::vector<kernel_table> read_header(std::string_view text, const std::string& file) {
  if (!contains(text, "// Generated by warptune from") || !contains(text, "warptune_table_"))
    refuse("{} is neither records nor a header that warptune generated, or it is cut short", file);
  if (const std::size_t at = text.find("\n<<<<<<<"); at != std::string_view::npos) {
    refuse("{}:{}: this is a git conflict; merge the records, and write the header again", file,
           std::ranges::count(text.substr(0, at), '\n') + 2);
  }
  try {
    const std::vector<header_token> tokens = header_tokens(text);
    // A kernel's namespace opens right inside the header's.
    const bool has_one_kernel = header_cursor(tokens).has("{ inline namespace");
    const namespace_tokens kernels = namespaces_in(tokens, has_one_kernel ? "{ inline namespace" : "{ namespace");
    if (kernels.empty()) header_cursor(tokens).complain("no kernel's table follows");
    std::vector<kernel_table> tables;
    for (const auto& [name, own] : kernels) std::ranges::move(tables_in(name, own, text), std::back_inserter(tables));
    return tables;
  } catch (const error& failure) {
    refuse("{}:{}; this header was edited, or comes from a later warptune", file, failure.what());
  }
}

}  // namespace warptune::detail
