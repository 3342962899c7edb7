// Leads the reads and writes of every stdio stream through the model of descriptors.
//
// The C library makes them itself, with no call that could be replaced. But a stream reaches them
// through a table of functions, and both the table and the functions are exported. So the functions
// are looked for in the table, wherever they are, and ours are put in their places.
#pragma once

namespace heddle::sim::libc {

void take_over_stream_transfers();

}  // namespace heddle::sim::libc
