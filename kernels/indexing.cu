#include "kernels/indexing.hpp"

#include "kernels/launch.cuh"

namespace heddle::kernels {
namespace {

__global__ void copy_strided_kernel(const uint32_t* from, uint32_t* to, Walk walk) {
  const int64_t index = thread_index();
  if (index >= walk.size) return;
  const Offsets offsets = locate(walk, index);
  to[offsets.second] = from[offsets.first];
}

__device__ int64_t read_index(const void* indices, Element element, int64_t at) {
  if (element == Element::kInt64) return static_cast<const int64_t*>(indices)[at];
  if (element == Element::kInt32) return static_cast<const int32_t*>(indices)[at];
  return static_cast<int64_t>(static_cast<const float*>(indices)[at]);
}

// Where in the whole array element `index` of the taken one lies.
__device__ int64_t source_of(int64_t index, const void* indices, Axis axis, Positions positions) {
  const int64_t row = index / axis.inner;
  int64_t position = read_index(indices, positions.element, row % positions.count);
  if (positions.wrap) {
    position %= axis.extent;
    if (position < 0) position += axis.extent;
  } else {
    position = max(int64_t{0}, min(position, axis.extent - 1));
  }
  return (row / positions.count * axis.extent + position) * axis.inner + index % axis.inner;
}

__global__ void take_kernel(const uint32_t* in, const void* indices, uint32_t* out, Axis axis,
                            Positions positions, int64_t count) {
  const int64_t index = thread_index();
  if (index < count) out[index] = in[source_of(index, indices, axis, positions)];
}

__global__ void take_gradient_kernel(const float* dy, const void* indices, float* dx, Axis axis,
                                     Positions positions, int64_t count) {
  const int64_t index = thread_index();
  if (index < count) atomicAdd(dx + source_of(index, indices, axis, positions), dy[index]);
}

}  // namespace

void copy_strided(const void* from, void* to, const Walk& walk, cudaStream_t stream) {
  launch(copy_strided_kernel, walk.size, stream, static_cast<const uint32_t*>(from),
         static_cast<uint32_t*>(to), walk);
}

void take(const void* in, const void* indices, void* out, Axis axis, Positions positions,
          cudaStream_t stream) {
  const int64_t count = axis.outer * positions.count * axis.inner;
  launch(take_kernel, count, stream, static_cast<const uint32_t*>(in), indices,
         static_cast<uint32_t*>(out), axis, positions, count);
}

void take_gradient(const float* dy, const void* indices, float* dx, Axis axis, Positions positions,
                   cudaStream_t stream) {
  const int64_t count = axis.outer * positions.count * axis.inner;
  launch(take_gradient_kernel, count, stream, dy, indices, dx, axis, positions, count);
}

}  // namespace heddle::kernels
