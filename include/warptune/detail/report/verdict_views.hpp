// Findings as JSON, and as a table that puts what blocks first. Its Markdown suits a pull request.
#pragma once

#include <set>

#include <warptune/detail/report/views.hpp>

namespace warptune::detail {

/// Names each result, with its place if `places` are several, so that no two names are equal.
std::string full_name(const benchmark& result, std::size_t places);

exit_status status_of(const std::vector<finding>& findings);

json findings_json(const std::vector<finding>& findings);

std::string findings_text(std::vector<finding> findings, table_format format);

}  // namespace warptune::detail
