// Runs a child of the checked program, such as that of a death test.
//
// The worker really forks, and the copy runs to its end while the parent waits. The child's link
// leads to the parent instead of the command. Over it the child asks for each of its choices, which
// so become choices of the parent's execution, and at last tells how it ended and what it found.
#pragma once

#include "sim/worker/exploration.hpp"

namespace heddle::sim::worker {

void allow_children(Link& link);

// As fork does, it returns 0 in the child and the child's id in the parent.
int start_child();

// Makes the world that of a child which has just begun, or has just started its program again.
void prepare_child_world();

// For when an execution ends. A child that is still running is stopped. In a child, this tells the
// parent and does not return.
void end_child_processes();

}  // namespace heddle::sim::worker
