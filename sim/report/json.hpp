// The JSON report. docs/reports.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "heddle/report.hpp"

namespace heddle::sim {

std::string to_json(const Report& report);
// Throws an InputError that names the damaged place.
Report report_from_json(std::string_view text);

}  // namespace heddle::sim
