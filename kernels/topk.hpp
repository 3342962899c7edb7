// The k greatest or least elements along an axis, in order, for any k. Ties go to the lower index.
//
// Tiles are sorted in shared memory, and sorted runs are then merged in pairs. No run keeps more
// than k elements, so a small k needs little scratch space and a large one is a merge sort.
// For a k up to 32 and long lines, each warp instead sifts a long span in one pass, in registers.
#pragma once

#include "kernels/types.hpp"

namespace heddle::kernels {

struct TopK {
  Axis axis;
  int64_t k;
  bool ascending;
};

// Scratch space for the runs. The merge goes back and forth between two of these.
struct SortedRuns {
  uint32_t* keys;
  int64_t* positions;
};

// Elements in each array of a SortedRuns.
int64_t topk_scratch(const TopK& problem);

// False if there are 2^31 tiles or more.
bool topk_fits_grid(const TopK& problem);

// The results are (outer, k, inner). Either may be null.
void topk(const float* x, const TopK& problem, float* values, void* indices, Element index_type,
          SortedRuns first, SortedRuns second, cudaStream_t stream);

// Writes dy to the places in dx that `indices` name, and zero elsewhere.
void topk_gradient(const float* dy, const int64_t* indices, float* dx, const TopK& problem,
                   cudaStream_t stream);

}  // namespace heddle::kernels
