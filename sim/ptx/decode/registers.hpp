// Gives a function's registers their rows.
//
// PTX has a new register for nearly every value, and a row for each would not fit in the host's
// caches. So copies of rows that never change are dropped, and registers that live within one basic
// block take turns in a few rows.
#pragma once

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

void assign_rows(const Code& code, Function& function);

}  // namespace heddle::sim::ptx
