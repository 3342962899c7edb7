// Marks a function that the simulator defines in place of a system or CUDA library's.
#pragma once

#define HEDDLE_EXPORT extern "C" __attribute__((visibility("default")))
