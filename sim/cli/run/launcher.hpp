// Finds this process's shard when mpirun or Slurm has started several.
#pragma once

#include "sim/cli/options.hpp"

namespace heddle::sim {

// Unless --shard was given, sets the shard from the environment, and with it a seed that all shards
// share if there is none. Then gives each shard's files names of their own. Throws an InputError.
void join_campaign(Options& options);

}  // namespace heddle::sim
