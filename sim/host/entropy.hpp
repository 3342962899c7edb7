// The randomness that a program draws from the system. All of it follows from one choice.
#pragma once

#include <cstddef>
#include <span>

namespace heddle::sim::host {

void draw_entropy(std::span<std::byte> bytes);

}  // namespace heddle::sim::host
