// Texture and surface objects. Each describes memory that it does not own: an array, or linear or
// pitched memory.
//
// A driver keeps a destroyed object for the kernels that have been launched, but CUDA does not
// promise that. So it is a finding only under documented rules. A later launch is always one.
#pragma once

#include <texture_types.h>

#include <map>

#include "sim/device/arrays.hpp"

namespace heddle::sim::device {

struct TextureObject : Handled {
  // As the program gave them. A surface has only the first.
  cudaResourceDesc resource{};
  cudaTextureDesc description{};
  cudaResourceViewDesc view{};

  ptx::Texture texture;
  Range memory;  // All that a kernel can reach through it.
  const Device* device = nullptr;
  AccessRecord ending;
  std::map<AgentId, AccessRecord> uses;  // The last of each stream.
};

// Each of these fails the call where CUDA would. `view` may be null.

uint64_t create_texture(const cudaResourceDesc& resource, const cudaTextureDesc& description,
                        const cudaResourceViewDesc* view);
uint64_t create_surface(const cudaResourceDesc& resource);
TextureObject& texture_named(uint64_t handle);
TextureObject& surface_named(uint64_t handle);
void destroy_texture(TextureObject& object);
// The format in which a texture with this resource and view is read.
ptx::TexelFormat format_of(const cudaResourceDesc& resource, const cudaResourceViewDesc* view);
// The most texels that a texture over linear memory can have.
size_t longest_linear_texture(const ptx::TexelFormat& format);

// The texture or surface object, destroyed or not. Null if the handle never named one.
TextureObject* find_texture(uint64_t handle);
// The same for a kernel that `stream` is running, whose use of the object is `use`.
const ptx::Texture* use_texture(uint64_t handle, const Stream& stream, const AccessRecord& use);

std::vector<const TextureObject*> live_textures();

}  // namespace heddle::sim::device
