// What passes between a supervisor and its worker, and between a coordinator and its agents, as JSON.
#pragma once

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/trial.hpp>
#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

inline json to_wire(const device_info& device) {
  json object = encode(device);
  object["unit"] = std::vector<unsigned char>(device.unit.begin(), device.unit.end());
  object["simulated"] = device.simulated;
  object["among"] = device.among;
  object["sms"] = device.sms;
  return object;
}

inline device_info device_from_wire(const json& object) {
  device_info device = decode_device(object);
  for (const json& byte : object.at("unit")) device.unit += static_cast<char>(byte.get<int>());
  device.simulated = object.at("simulated").get<bool>();
  device.among = object.at("among").get<int>();
  device.sms = object.at("sms").get<int>();
  return device;
}

/// A forked worker has the supervisor's addresses, so a function's address can travel as a number.
inline json to_wire(const candidate& each) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(each.config.data());
  return {{"config", std::vector<unsigned char>(bytes, bytes + each.config.size() * sizeof(std::max_align_t))},
          {"function", bits_as<std::uintptr_t>(each.code.function)},
          {"module", each.code.module},
          {"symbol", each.code.symbol},
          {"constants", each.code.constants},
          {"hash", each.code.code_hash},
          {"options", each.code.options},
          {"name", each.name}};
}

inline candidate candidate_from_wire(const json& each) {
  const auto bytes = each["config"].get<std::vector<unsigned char>>();
  candidate made;
  made.config.resize(bytes.size() / sizeof(std::max_align_t));
  std::memcpy(made.config.data(), bytes.data(), bytes.size());
  made.code = {bits_as<entry_point>(each["function"].get<std::uintptr_t>()),
               each["module"],
               each["symbol"],
               each["constants"],
               each["hash"],
               each["options"]};
  made.name = each["name"];
  return made;
}

inline json to_wire(const outcome& result) {
  json object = {{"lasting", result.lasting}};
  add_outcome(object, result);
  return object;
}

inline outcome outcome_from_wire(const json& object) {
  outcome result = decode_outcome(object);
  result.lasting = object.at("lasting").get<bool>();
  return result;
}

inline json to_wire(const std::vector<timing_mode>& timings) {
  json all = json::array();
  for (const timing_mode& each : timings) add_timing(all.emplace_back(json::object()), each);
  return all;
}

inline std::vector<timing_mode> timings_from_wire(const json& all) {
  std::vector<timing_mode> timings;
  for (const json& each : all) timings.push_back(decode_timing(each));
  return timings;
}

inline json to_wire(const trial& made) {
  json uses = json::array();
  for (const footprint& each : made.uses) {
    outcome holder;
    holder.uses = each;
    uses.push_back(to_wire(holder));
  }
  return {{"culprit", made.culprit},
          {"fault", to_wire(made.fault)},
          {"uses", uses},
          {"times", made.times},
          {"baselines", made.baselines},
          {"notes", made.notes},
          {"timings", to_wire(made.timings)}};
}

inline trial trial_from_wire(const json& object) {
  trial made{
      object.at("culprit"), outcome_from_wire(object.at("fault")), {}, object.at("times"), object.at("baselines"),
      object.at("notes")};
  made.timings = timings_from_wire(object.at("timings"));
  for (const json& each : object.at("uses")) made.uses.push_back(decode_outcome(each).uses);
  return made;
}

}  // namespace warptune::detail
