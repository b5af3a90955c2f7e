// Results, hotspots and findings as JSON and as tables.
#pragma once

#include <warptune/detail/report/compare.hpp>
#include <warptune/detail/report/hotspots.hpp>
#include <warptune/detail/report/text_table.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

json known(double amount);

json known(std::string_view text);

json identity_json(const benchmark& result);

/// Every key but "keys" is always there, and null where the figure is not known.
json result_json(const benchmark& result);

/// A table for programs, with a column for each key of the objects in `rows`. Their "keys" become `key:` columns.
std::string csv_of(const json& rows);

/// The device and mode, and what the times are if they are not measured here.
std::string labelled_place(const context& where);

std::string if_known(double amount, const std::string& text);

json results_json(const std::vector<benchmark>& results);

std::string results_text(const std::vector<benchmark>& results, table_format format);

json hotspots_json(const std::vector<hotspot>& spots);

std::string hotspots_text(const std::vector<hotspot>& spots, table_format format);

}  // namespace warptune::detail
