// C++ names as people write them.
#pragma once

#include <string>
#include <string_view>

namespace heddle::sim {

// "_Z5scalePfi" gives "scale(float*, int)", and a C name stays as it is. The ending that gcc gives
// to a part or a copy of a function, such as ".cold", is dropped.
std::string demangle(std::string_view symbol);

// The same for what std::type_info::name gives.
std::string demangle_type(const char* name);

}  // namespace heddle::sim
