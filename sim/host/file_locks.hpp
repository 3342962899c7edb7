// Advisory locks on files, as flock, fcntl and lockf take them.
//
// The kernel's own locks would be shared with other workers and other processes, and a wait for one
// would stop all threads. So only the locks of this execution count.
#pragma once

#include <fcntl.h>

#include "sim/host/descriptors.hpp"

namespace heddle::sim::host {

// These return 0 or an error number. The arguments are those of flock and fcntl.
int lock_whole_file(int descriptor, int operation);
int lock_file_range(int descriptor, int command, struct flock& range);
bool is_lock_command(int command);

// Before a descriptor is closed, which ends the process's own locks on its file.
void release_process_locks(int descriptor);
// After the last descriptor of an open file has been closed.
void release_file_locks(const OpenFile& file);

}  // namespace heddle::sim::host
