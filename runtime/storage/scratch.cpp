#include "runtime/storage/scratch.hpp"

#include <heddle/annotate.h>

#include <algorithm>

#include "runtime/base/defects.hpp"
#include "runtime/base/error.hpp"

namespace heddle::runtime {

Scratch::Lease::Lease(Scratch& scratch, size_t bytes, Stream& stream)
    : scratch_(scratch), stream_(stream) {
  if (bytes == 0) return;
  if (scratch.room_) {
    if (bytes > *scratch.room_) throw Error("scratch space cannot grow while a graph is recorded");
    data_ = scratch.used_.data();
    scratch.used_ = {data_, std::max(bytes, scratch.used_.size())};
    return;
  }
  lock_ = std::unique_lock(scratch.mutex_);
  if (scratch.allocation_.data == nullptr || scratch.allocation_.bytes < bytes) {
    scratch.grow(bytes, stream);
  }
  data_ = static_cast<std::byte*>(scratch.allocation_.data);
  if (!planted(Defect::kUndeclaredWorkspace)) stream.wait_for(scratch.last_use_);
}

Scratch::Lease::~Lease() {
  if (lock_) scratch_.last_use_ = stream_.mark();
}

// Frees first: the old and the new block need not fit together.
void Scratch::grow(size_t bytes, Stream& stream) {
  Allocation old = allocation_;
  if (!planted(Defect::kStaleWorkspace)) allocation_.data = nullptr;
  pool_.release(old, {&last_use_, 1});
  Allocation grown{bytes, &MemoryStatistics::workspace};
  pool_.allocate(grown, stream);
  heddle_name_block(grown.data, "scratch space");
  allocation_ = grown;
  last_use_ = stream.mark();
}

void Scratch::release() {
  const std::lock_guard lock(mutex_);
  pool_.release(allocation_, {&last_use_, 1});
}

Scratch Scratch::stand_in() {
  const std::lock_guard lock(mutex_);
  auto* data = static_cast<std::byte*>(allocation_.data);
  return {pool_, data != nullptr ? allocation_.bytes : 0, data};
}

size_t WorkspaceLayout::add(int64_t count, size_t element_size) {
  const size_t alignment = planted(Defect::kUnpaddedWorkspace) ? 1 : 256;
  const size_t offset = (bytes_ + alignment - 1) / alignment * alignment;
  int64_t piece = 0;
  int64_t total = 0;
  if (count < 0 || __builtin_mul_overflow(count, element_size, &piece) ||
      __builtin_add_overflow(offset, piece, &total)) {
    reject("a workspace of ", count, " elements of ", element_size, " bytes is too large");
  }
  bytes_ = static_cast<size_t>(total);
  return offset;
}

}  // namespace heddle::runtime
