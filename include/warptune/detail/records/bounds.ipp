// Launch bounds as JSON, and back.
#pragma once

#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

inline json encode_box(const size_box& box) {
  json most = json::array();
  for (const std::int64_t each : box.most) most.push_back(each == size_box::unbounded ? json() : json(each));
  return {{"least", box.least}, {"most", most}};
}

inline size_box decode_box(const json& object, std::size_t sizes) {
  size_box box{member_as<size_row>(object, "least"), {}};
  for (const json& each : elements(object, "most")) {
    if (!each.is_null() && !each.is_number_integer()) refuse("\"most\" must hold whole numbers or null");
    box.most.push_back(each.is_null() ? size_box::unbounded : each.get<std::int64_t>());
  }
  if (box.least.size() != sizes || box.most.size() != sizes)
    refuse("\"least\" and \"most\" need one value for each size");
  if (std::ranges::any_of(box.least, [](std::int64_t each) { return each < 0; }) ||
      !std::ranges::equal(box.least, box.most, std::less_equal{}))
    refuse("a box needs 0 <= \"least\" <= \"most\"");
  return box;
}

inline json encode_region(const launch_region& region) {
  json object = json::object();
  if (region.own_device) object["own_device"] = true;
  if (!region.archs.empty()) object["archs"] = region.archs;
  if (region.other_archs) object["other_archs"] = true;
  if (region.limits) {
    object["limits"] = {{"threads", region.limits->threads},
                        {"shared_bytes", region.limits->shared_bytes},
                        {"cluster_blocks", region.limits->cluster_blocks}};
  }
  object["boxes"] = json::array();
  for (const size_box& each : region.boxes) object["boxes"].push_back(encode_box(each));
  return object;
}

inline launch_region decode_region(const json& object, std::size_t sizes) {
  launch_region region{.own_device = member_or(object, "own_device", false),
                       .archs = member_or<std::vector<int>>(object, "archs", {}),
                       .other_archs = member_or(object, "other_archs", false)};
  if (const json& limits = part_of(object, "limits"); !limits.empty()) {
    region.limits = {member_as<int>(limits, "threads"), member_as<int>(limits, "shared_bytes"),
                     member_as<int>(limits, "cluster_blocks")};
  }
  for (const json& each : elements(object, "boxes")) region.boxes.push_back(decode_box(each, sizes));
  return region;
}

json encode(const launch_bounds& record) {
  json object = record_head("bounds", record.where.kernel);
  object["problem"] = json::object();
  object["config"] = encode(record.config);
  require_version_for(object, record.config);
  object["sizes"] = record.sizes;
  for (const launch_region& each : record.regions) object["regions"].push_back(encode_region(each));
  if (!record.unknown.empty()) object["unknown"] = record.unknown;
  if (record.is_abrupt) object["abrupt"] = true;
  add_context(object, record.where);
  return object;
}

launch_bounds decode_bounds(const json& object) {
  launch_bounds record{.where = decode_context(object),
                       .config = decode_fields(member(object, "config"), "config"),
                       .sizes = member_or<std::vector<std::string>>(object, "sizes", {}),
                       .unknown = member_or<std::string>(object, "unknown", ""),
                       .is_abrupt = member_or(object, "abrupt", false)};
  for (const json& each : elements(object, "regions"))
    record.regions.push_back(decode_region(each, record.sizes.size()));
  return record;
}

}  // namespace warptune::detail
