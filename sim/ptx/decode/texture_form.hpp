// The operands of the operations on textures and surfaces, and what their `immediate` holds.
//
// Op::kFetchTexture
//   Outputs: four results, then an address and four channels, which only the loads below use.
//   Inputs: the handle, then as FetchInput says.
//   A texel's size is known only at run time. So the instruction is followed by one load for each
//   format, which no lane reaches: the handler runs the one that fits, once for each texel.
// Op::kLocateInSurface
//   Outputs: an address, and whether there is one. An ordinary access to it follows.
//   GPUs let a load see what its kernel has stored, which NVIDIA does not promise. So a load has a
//   second form through the read-only cache, and a third output picks that under documented rules.
//   Inputs: the handle, x in bytes, y, and z or the layer.
// Op::kQueryTexture
//   Inputs: the handle and a level.
#pragma once

#include <bit>
#include <cstdint>

#include "sim/ptx/texture.hpp"

namespace heddle::sim::ptx {

inline constexpr size_t kChannels = 4;
inline constexpr size_t kTexelAddressOutput = kChannels;
inline constexpr size_t kFirstChannelOutput = kChannels + 1;

// Where each group of a fetch's inputs begins. What the statement leaves out is 0.
struct FetchInput {
  static constexpr size_t kCoordinates = 1;
  static constexpr size_t kLayer = 4;
  static constexpr size_t kOffsets = 5;
  static constexpr size_t kDetail = 8;  // A level, or two gradients of three elements.
  static constexpr size_t kCount = 14;
};

// How far the load of such a texel stands after its fetch.
constexpr size_t distance_to_load(const TexelFormat& format) {
  return 1 + 3 * std::countr_zero(format.channel_bytes) + std::countr_zero(format.channels);
}

struct alignas(8) TextureForm {
  enum class Action : uint8_t {
    kSample,
    kSampleLevel,
    kSampleByGradients,
    kGather,
    kAccessSurface,
    kQueryTexture,
    kQuerySurface,
  };
  // What an access outside a surface does.
  enum class Boundary : uint8_t { kTrap, kClamp, kZero };

  Geometry geometry;
  Action action = Action::kSample;
  bool has_integer_coordinates = false;
  uint8_t channel = 0;  // That which kGather reads.
  Boundary boundary = Boundary::kTrap;
  uint8_t axis = 0;  // That whose size a query gives.

  bool needs_surface() const {
    return action == Action::kAccessSurface || action == Action::kQuerySurface;
  }
};

}  // namespace heddle::sim::ptx
