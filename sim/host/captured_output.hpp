// The file in memory that takes an execution's output. It has a fixed size, so a program that
// prints without end fills nothing, and it always holds the end of what was written.
#pragma once

namespace heddle::sim::host {

// Returns the descriptor of a new one. Its position is the end of its contents.
int make_output_file();

// If the descriptor leads to such a file and that is full, drops the older half and returns true.
bool make_room_for_output(int descriptor);

}  // namespace heddle::sim::host
