// What a GPU's texture unit computes for one thread: which texels it reads (texel_choice.cpp), and
// what it makes of them (texel_filter.cpp). Both follow measurements of an H200.
#pragma once

#include <array>
#include <cstdint>

#include "sim/ptx/decode/texture_form.hpp"

namespace heddle::sim::ptx {

// One thread's inputs of an Op::kFetchTexture. The handle's place is unused.
using FetchInputs = std::array<uint32_t, FetchInput::kCount>;
using Channels = std::array<uint32_t, kChannels>;

// The weights of a fetch's texels are whole numbers with this sum.
inline constexpr uint32_t kWholeWeight = 256;

// A texel that counts in a fetch's result. It has no default values, since most are never used.
struct Tap {
  Address address;  // 0 for the border.
  uint32_t weight;
  uint32_t pass;      // The texture unit filters each square of four texels on its own.
  Channels channels;  // As they are in memory, once they have been loaded.
};

struct Taps {
  // Eight texels of each of two levels.
  std::array<Tap, 16> list;
  uint32_t count;
};

// Leaves out the texels whose weight is 0. A gather has four, in the order of its results.
void choose_texels(const Texture& texture, const TextureForm& form, const FetchInputs& inputs,
                   Taps& taps);
Channels filter_texels(const Texture& texture, const TextureForm& form, const Taps& taps);

}  // namespace heddle::sim::ptx
