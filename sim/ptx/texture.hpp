// A texture or surface object as a kernel sees it: where its texels are, and how they are read.
//
// A texel is one element of a texture, with one, two or four channels. Texels lie in ordinary
// global memory, row after row, so every check of a load or a store applies to them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim::ptx {

struct TexelFormat {
  // Numbered like cudaChannelFormatKind.
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };

  Kind kind = Kind::kUnsigned;
  uint8_t channel_bytes = 1;
  uint8_t channels = 1;
  bool is_normalized = false;  // Its integers are read as fractions of the greatest.

  uint32_t bytes() const { return channel_bytes * channels; }
  bool can_be_normalized() const { return kind != Kind::kFloat && channel_bytes < 4; }
  bool gives_floats() const { return kind == Kind::kFloat || is_normalized; }
  bool operator==(const TexelFormat&) const = default;
};

// One level of detail.
struct TextureLevel {
  Address begin = 0;
  // In texels, and at least 1. The last counts slices, layers, or the faces of all cubes.
  std::array<uint32_t, 3> size{1, 1, 1};
  uint64_t pitch = 0;  // From one row to the next, in bytes.

  Address row(uint32_t y, uint32_t z) const { return begin + (uint64_t{z} * size[1] + y) * pitch; }
};

// Numbered like cudaTextureAddressMode.
enum class AddressMode : uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Sampler {
  std::array<AddressMode, 3> address_modes{};
  std::array<float, 4> border{};
  float level_bias = 0;
  float least_level = 0;
  float greatest_level = 0;
  bool has_normalized_coordinates = false;
  bool interpolates = false;
  bool interpolates_levels = false;
  bool is_srgb = false;
  bool is_seamless = false;
};

inline constexpr uint32_t kCubeFaces = 6;

// The shape of a texture, and also the shape that an instruction takes it to have.
struct Geometry {
  uint8_t dimensions = 1;  // 2 for a cube.
  bool is_layered = false;
  bool is_cube = false;

  bool operator==(const Geometry&) const = default;
};

struct Texture {
  enum class Kind : uint8_t {
    kSampled,  // Over an array or pitched memory.
    kLinear,   // Over linear memory, for tex1Dfetch.
    kSurface,
  };

  Kind kind = Kind::kSampled;
  Geometry geometry;
  TexelFormat format;
  std::vector<TextureLevel> levels;
  Sampler sampler;
};

}  // namespace heddle::sim::ptx
