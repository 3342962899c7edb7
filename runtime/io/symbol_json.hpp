// MXNet's symbol JSON, as every release from 0.8 to 2.0 wrote it.
#pragma once

#include <string>
#include <string_view>

#include "runtime/graph/symbol.hpp"

namespace heddle::runtime {

// The symbol is valid, and SymbolBlock checks its operators. These throw InvalidArgument, naming
// the node or the offset.
Symbol parse_symbol(std::string_view json);
Symbol load_symbol(const std::string& path);

}  // namespace heddle::runtime
