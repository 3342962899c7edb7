#include "sim/base/demangle.hpp"

#include <boost/core/demangle.hpp>

namespace heddle::sim {

std::string demangle(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol.substr(0, symbol.find(".cold")));
  return demangle_type(std::string(symbol.substr(0, symbol.find('.'))).c_str());
}

std::string demangle_type(const char* name) {
  return boost::core::demangle(name);
}

}  // namespace heddle::sim
