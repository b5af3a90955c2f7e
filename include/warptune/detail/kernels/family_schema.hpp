// What the schema of a family's member says beyond that of a kernel, so that the records alone give the family's
// header.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/table/header_keys.hpp>

namespace warptune::detail {

/// The headers that declare a type of this name. "" stands for the tuner's own file.
inline std::set<std::string> files_with_type(const build_info& info, const std::string& name) {
  std::set<std::string> found;
  for (const char* kind : {"type", "other_type"}) {
    for (const std::string& line : info.all(kind)) {
      const std::vector<std::string_view> parts = split(line, '\t');
      if (parts[0] == name) found.emplace(parts[1]);
    }
  }
  return found;
}

/// Notes in `schema` where an application finds the types of its keys. Returns why it cannot find one, or nothing.
inline std::string locate_keys(const build_info& info, kernel_schema& schema) {
  std::string objection;
  for (schema_key& key : schema.keys) {
    for (const std::string& name : names_in_type(key.type)) {
      if (!cuda_header_of(name).empty() || name.starts_with("std::")) continue;
      const std::set<std::string> files = files_with_type(info, unqualified(name));
      if (files.empty()) continue;
      if (files.rbegin()->empty()) key.is_private = true;
      if (key.include.empty()) key.include = files.contains(schema.include) ? schema.include : *files.rbegin();
      if (key.include.empty()) key.include = *files.rbegin();
    }
    if (key.is_private) objection = private_key_text(schema, key);
  }
  return objection;
}

/// The members of a kernel's name that the records describe, and that the tuner no longer declares.
inline std::vector<fields> retired_members(const record_set& records, const std::string& name,
                                           const std::set<kernel_id>& declared) {
  std::set<kernel_id> retired;
  for (const kernel_schema& each : records.schemas) {
    if (each.kernel.name() == name && !declared.contains(each.kernel)) retired.insert(each.kernel);
  }
  std::vector<fields> all;
  all.reserve(retired.size());
  for (const kernel_id& each : retired) all.push_back(each.keys());
  return all;
}

/// Finds the configs of other members that an untuned one may borrow. Only its source knows its constraints.
class admission {
 public:
  admission(const kernel_view& kernel, const kernel_schema& schema) : kernel_(&kernel), schema_(&schema) {}

  std::vector<fields> run(const record_set& records) && {
    for (const kernel_schema& each : records.schemas) {
      if (may_borrow(*schema_, each)) lenders_.insert(each.kernel);
    }
    const auto is_own_pass = [this](const validation& each) {
      return each.ok() && !each.pinned && each.where.kernel == schema_->kernel;
    };
    if (lenders_.empty() || std::ranges::any_of(records.validations, is_own_pass)) return {};
    for (const decision& each : records.decisions) {
      for (const contender& one : each.contenders) offer(each.where, one);
    }
    for (const learned_table& each : records.tables) {
      for (const table_member& one : each.members) offer(each.where, one.at_typical);
    }
    for (const validation& each : records.validations) {
      if (each.ok()) offer(each.where, {.config = each.config, .speedup = {}, .only_on = {}});
    }
    std::vector<fields> all;
    all.reserve(admitted_.size());
    for (const row& each : admitted_) {
      if (meets_sizeless_valid(each)) all.push_back(kernel_->to_fields(each));
    }
    return all;
  }

 private:
  /// The member has to compile it wherever the lender's header would use it.
  void offer(const context& where, const contender& lent) {
    if (!lenders_.contains(where.kernel)) return;
    const std::optional<row> values = kernel_->to_row(lent.config);
    if (!values) return;
    const std::vector<int> own = kernel_->only_on(*values, {}, 0);
    const auto is_allowed = [&](int arch) { return std::ranges::count(own, arch) > 0; };
    if (own.empty() || (!lent.only_on.empty() && std::ranges::all_of(lent.only_on, is_allowed)))
      admitted_.insert(*values);
  }

  /// A valid() without sizes is one more constraint. The header calls any other.
  bool meets_sizeless_valid(const row& values) {
    if (schema_->valid_sizes > 0) return true;
    if (!problem_) problem_ = describe(*kernel_, ordered_sizes(*schema_, schema_->problems.front().sizes));
    return valid_at(*problem_, kernel_->config_bytes(values.data()).data());
  }

  const kernel_view* kernel_;
  const kernel_schema* schema_;
  std::set<kernel_id> lenders_;
  std::set<row> admitted_;
  std::optional<description> problem_;
};

}  // namespace warptune::detail
