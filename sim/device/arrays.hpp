// CUDA arrays: the memory of textures and surfaces, which a program names by a handle.
//
// An array is an ordinary allocation whose address the program never learns. Its texels lie row
// after row with no padding, and a mipmapped array's levels one after another. So copies, races,
// undefined values and frees are all checked as for any memory.
#pragma once

#include <driver_types.h>

#include <vector>

#include "sim/device/handles.hpp"
#include "sim/device/transfers.hpp"
#include "sim/ptx/texture.hpp"

namespace heddle::sim::device {

// Fails the call for a format that CUDA does not have, and refuses one that is not modelled.
ptx::TexelFormat texel_format(const cudaChannelFormatDesc& description);
// For cudaChannelFormatKindUnsignedNormalized8X1 and the eleven kinds after it.
ptx::TexelFormat normalized_format(int kind);
cudaChannelFormatDesc channel_description(const ptx::TexelFormat& format);

struct ArrayShape {
  ptx::TexelFormat format;
  cudaExtent extent{};  // In texels, with 0 for a dimension that it lacks.
  unsigned flags = 0;   // cudaArrayLayered and the like.

  ptx::Geometry geometry() const;
};

// An array, a mipmapped array, or one level of that. It is live while `memory` is held.
struct Array : Handled {
  ArrayShape shape;
  Allocation* memory = nullptr;
  ptx::TextureLevel texels;
  std::vector<Array*> levels;  // Only a mipmapped array has any.
};

// Each function fails the call where CUDA would.

Array& create_array(const ArrayShape& shape);
Array& create_mipmapped_array(const ArrayShape& shape, unsigned levels);
void free_array(const void* handle);
void free_mipmapped_array(const void* handle);

Array& array_named(const void* handle);
Array& mipmapped_array_named(const void* handle);
Array& level_of(const void* mipmapped, unsigned level);
// The array whose texels lie at `address`, or null.
const Array* array_at(Address address);

// One side of a copy of `extent`. Its width and the position's x are in bytes.
Corner corner_in(const Array& array, cudaPos position, cudaExtent extent);
// Where `bytes` begin that go on from the end of one row to the start of the next.
void* run_in(const Array& array, uint64_t x, uint64_t y, uint64_t bytes);
// Whether the direction of a copy takes each of its arrays for device memory.
bool suits_arrays(cudaMemcpyKind kind, bool to_array, bool from_array);

}  // namespace heddle::sim::device
