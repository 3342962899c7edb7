#include "runtime/array/chunk.hpp"

#include <heddle/annotate.h>

namespace heddle::runtime {

void Buffer::allocate(Stream& stream, const char* writer) {
  if (allocation.data != nullptr || allocation.bytes == 0) return;
  storage->allocate(allocation, stream);
  heddle_name_block(allocation.data, writer);
}

Chunk::Chunk(Runtime& runtime, Device place, size_t bytes)
    : Chunk(runtime, place, std::make_unique<Buffer>(runtime.storage(place), bytes)) {
  if (buffer_->storage->pool.announce(bytes)) runtime.engine().settle();
}

Chunk::Chunk(Runtime& runtime, Device place, std::unique_ptr<Buffer> borrowed)
    : device(place), link_(runtime.link()), buffer_(std::move(borrowed)) {}

Chunk::~Chunk() {
  if (*link_ == nullptr || !buffer_) return;
  Buffer* buffer = buffer_.release();
  if (buffer->storage != nullptr) buffer->storage->pool.abandon(buffer->allocation);
  (*link_)->engine().retire(buffer->variable, [buffer](std::span<const Mark> users) {
    const std::unique_ptr<Buffer> owned(buffer);
    if (buffer->storage == nullptr) return;
    buffer->storage->pool.release(buffer->allocation, users);
    buffer->storage->pool.withdraw(buffer->allocation.bytes);
  });
}

Runtime& Chunk::runtime() const {
  if (*link_ == nullptr) reject("this array has outlived its runtime");
  return **link_;
}

Buffer& Chunk::buffer() const {
  if (!buffer_) {
    reject("this array stands for a value in a traced graph, and holds none; ",
           "a hybridized block cannot read arrays, change them in place or keep them");
  }
  if (expired) {
    reject("this array was lent to a user-defined operator that has returned; keep a copy instead");
  }
  return *buffer_;
}

}  // namespace heddle::runtime
