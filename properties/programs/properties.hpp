// Runs a generated program on the runtime, and holds it to these properties:
//
// - Every read gives the model's values, or throws the model's error.
// - The shared arrays end as some interleaving of the threads leaves them.
// - An error that no read has thrown reaches wait_all, once.
// - It runs out of memory only if it may: when memory is short or made to fail, or when it is just
//   enough and several threads push. User code counts as a thread. The runtime then still works.
// - A repeated step leaves no more memory live than the first one did.
// - In the end no memory is live, and emptying the cache returns it all.
//
// That it ends, and has no race, leak or other finding, is for the simulator to say.
#pragma once

#include <optional>
#include <string>

#include "properties/programs/model.hpp"

namespace heddle::programs {

// Returns the first property that was broken, in words.
std::optional<std::string> find_violation(const Program& program, const Prediction& prediction);

}  // namespace heddle::programs
