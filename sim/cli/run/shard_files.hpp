// Keeps the shards of a campaign from writing one file.
#pragma once

#include "sim/cli/options.hpp"
#include "sim/cli/run/descriptor.hpp"

namespace heddle::sim {

// Puts the shard's number in place of {shard}. A launcher gives every process the same words, so
// under one the number also goes into each name that could be another shard's too.
void name_files_for_shard(Options& options);

// With --shard, a name is left as it is unless another shard's report has taken it. The number then
// goes into the names of all the reports. Other shards wait while the result is open, so keep it
// until the reports are written.
Descriptor avoid_files_of_other_shards(Options& options);

}  // namespace heddle::sim
