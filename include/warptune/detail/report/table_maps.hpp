// The learned tables of some records, as the dashboard draws them.
#pragma once

#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/quality_text.hpp>

namespace warptune::detail {

inline json table_map(const learned_table& table) {
  json made = quality_json(table);
  json record = encode(table);
  made.update({{"device", table.where.device.name},
               {"cache", table.where.how.cache},
               {"sizes", table.sizes},
               {"rule", record["rule"]},
               {"tuned", record["tuned"]},
               {"members", json::array()}});
  if (table.departure) {
    made["departure"] = record["departure"];
    made["departure"]["text"] = departure_text(*table.departure);
  }
  for (const table_member& each : table.members) {
    made["members"].push_back({{"config", fields_text(each.at_typical.config)},
                               {"typical", fields_text(named_sizes(table.sizes, each.typical))},
                               {"time_ms", each.at_typical.time_ms},
                               {"speedup", each.baseline.time_ms > 0 ? json(each.at_typical.speedup.value) : json()}});
  }
  return made;
}

/// Each device's latest table on record. For imported results, which have none, the one that `emit` would make.
inline json table_maps(const record_set& records, const std::vector<run_results>& runs) {
  std::map<std::string, const learned_table*> latest;
  for (const learned_table& each : records.tables)
    latest[fmt::format("{}\n{}\n{}", each.where.kernel, device_text(each.where.device), each.where.how.cache)] = &each;
  json maps = json::array();
  for (const auto& [key, each] : latest) maps.push_back(table_map(*each));
  std::map<std::string, std::size_t> imported;
  for (const run_results& each : runs)
    imported[each.front()->where.kernel.text()] +=
        each.front()->where.source == origin::imported && each.size() > 1 ? 1U : 0U;
  constexpr int most_learned = 16;  // each takes up to seconds
  int learned = 0;
  for (const kernel_schema& schema : current_schemas(records)) {
    if (imported[schema.kernel.text()] <= few_sizes) continue;
    if (++learned > most_learned) {
      warn(fmt::format("the page has tables for only the first {} imported kernels", most_learned));
      break;
    }
    for (const device_table& each : table_for(records, {schema, {}}, {"", "", {}, false, {0.02, "", true}}).devices) {
      if (each.learned && each.learned->where.source == origin::imported) maps.push_back(table_map(*each.learned));
    }
  }
  return maps;
}

}  // namespace warptune::detail
