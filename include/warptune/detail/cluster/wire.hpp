// What passes between a coordinator and its agents, as JSON.
#pragma once

#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/trial.hpp>

namespace warptune::detail {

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

inline json to_wire(const trial& made) {
  json uses = json::array();
  for (const footprint& each : made.uses) {
    outcome holder;
    holder.uses = each;
    uses.push_back(to_wire(holder));
  }
  return {{"culprit", made.culprit}, {"fault", to_wire(made.fault)}, {"uses", uses},
          {"times", made.times},     {"baselines", made.baselines},  {"notes", made.notes}};
}

inline trial trial_from_wire(const json& object) {
  trial made{
      object.at("culprit"), outcome_from_wire(object.at("fault")), {}, object.at("times"), object.at("baselines"),
      object.at("notes")};
  for (const json& each : object.at("uses")) made.uses.push_back(decode_outcome(each).uses);
  return made;
}

}  // namespace warptune::detail
