// The last line of defence for the user's files, should a change ever get past the private copies.
#pragma once

#include <string>

namespace heddle::sim {

// Has the kernel refuse this process, and its children, to write, make or remove any file outside
// `folder`. It uses Landlock, which needs no privilege, and does nothing before Linux 5.19.
void forbid_writes_outside(const std::string& folder);

}  // namespace heddle::sim
