// Fingerprints and judgements as JSON, and back.
#pragma once

#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

json encode(const fingerprint& record) {
  json object = record_head("fingerprint", record.where.kernel);
  object["problem"] = json::object();
  if (record.accepted) object["accepted"] = true;
  if (!record.target.empty()) object["target"] = record.target;
  if (!record.host.empty()) object["host"] = record.host;
  for (const config_fingerprint& each : record.configs) {
    object["configs"].push_back(
        {{"config", encode(each.config)}, {"machine_code", each.machine_code}, {"launch", each.launch}});
    require_version_for(object, each.config);
  }
  object["sizes"] = record.sizes;
  object["problems"] = record.problems;
  add_context(object, record.where);
  return object;
}

fingerprint decode_fingerprint(const json& object) {
  fingerprint record{.where = decode_context(object),
                     .target = member_or<std::string>(object, "target", ""),
                     .host = member_or<std::string>(object, "host", ""),
                     .sizes = member_or<std::vector<std::string>>(object, "sizes", {}),
                     .problems = member_or<std::vector<size_row>>(object, "problems", {}),
                     .accepted = member_or(object, "accepted", false)};
  for (const size_row& each : record.problems) {
    if (each.size() != record.sizes.size()) refuse("each row of \"problems\" needs one value for each size");
  }
  for (const json& each : elements(object, "configs")) {
    record.configs.push_back({decode_fields(member(each, "config"), "config"),
                              member_as<std::string>(each, "machine_code"), member_as<std::string>(each, "launch")});
  }
  return record;
}

json encode(const judgement& record) {
  json object = record_head("judgement", record.where.kernel);
  object["problem"] = json::object();
  object["under"] = record.under;
  for (const config_verdict& each : record.verdicts) {
    object[std::string(name_of(each.state))].push_back(encode(each.config));
    require_version_for(object, each.config);
  }
  add_context(object, record.where);
  return object;
}

judgement decode_judgement(const json& object) {
  judgement record{.where = decode_context(object), .under = member_as<std::string>(object, "under")};
  for (std::size_t state = 0; state < freshness_names.size(); ++state) {
    const std::string key(freshness_names[state]);
    for (const json& each : elements(object, key.c_str()))
      record.verdicts.push_back({decode_fields(each, key), static_cast<freshness>(state)});
  }
  return record;
}

}  // namespace warptune::detail
