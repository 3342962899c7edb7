// Reads PTX. It knows the grammar and no instruction, so that one it has never seen is refused
// when it is reached and does not stop the module from loading.
#pragma once

#include "sim/ptx/load/syntax.hpp"

namespace heddle::sim::ptx {

// Fills in `unit` from its text, all of which it checks. Throws LoadError.
void parse_unit(Unit& unit);

Body parse_body(const Unit& unit, const Definition& definition);

}  // namespace heddle::sim::ptx
