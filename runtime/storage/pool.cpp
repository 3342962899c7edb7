#include "runtime/storage/pool.hpp"

#include <heddle/annotate.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/base/defects.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/spinning.hpp"

namespace heddle::runtime {
namespace {

constexpr size_t kPage = size_t{4} << 10;
constexpr size_t kDriverStep = size_t{2} << 20;
// More than any machine has, and small enough that rounding and sums cannot overflow.
constexpr size_t kImpossible = size_t{1} << 46;
// How many cached blocks to look through for one that needs no event.
constexpr size_t kSearchDepth = 8;

// Orders one of the users' streams after all the others, and returns it. Null if there are none.
Stream* join(std::span<const Mark> users) {
  Stream* last = nullptr;
  for (const Mark& user : users) {
    if (user.stream != nullptr && (last == nullptr || !user.reached())) last = user.stream;
  }
  if (last == nullptr) return nullptr;
  try {
    for (const Mark& user : users) last->wait_for(user);
  } catch (const DeviceError&) {
    // The device has faulted and dropped its work. The next wait says so.
  }
  return last;
}

}  // namespace

Pool::Pool(Device device, const PoolOptions& options)
    : device_(device), options_{options.kind, device.is_gpu() ? options.limit : SIZE_MAX} {
  spin_before_sleeping(mutex_);
  capacity_ = free_on_device();
}

Pool::~Pool() {
  heddle_pool_expect_empty(this);
  free_cached(true);
}

size_t Pool::round_up(PoolKind kind, size_t bytes) {
  if (bytes == 0 || bytes >= kImpossible || kind == PoolKind::kNone) return bytes;
  if (kind == PoolKind::kPowerOfTwo) return std::bit_ceil(std::max(bytes, kPage));
  const size_t step = bytes > kDriverStep ? kDriverStep : kPage;
  return (bytes + step - 1) / step * step;
}

size_t Pool::announced_size(size_t bytes) const {
  return std::min(round_up(options_.kind, bytes), kImpossible);
}

bool Pool::announce(size_t bytes) {
  const std::lock_guard lock(mutex_);
  announced_ += announced_size(bytes);
  // An eighth is left for the driver's rounding and for what libraries allocate.
  return announced_ > capacity_ - capacity_ / 8;
}

void Pool::withdraw(size_t bytes) {
  const std::lock_guard lock(mutex_);
  announced_ -= announced_size(bytes);
}

void Pool::allocate(Allocation& allocation, Stream& stream) {
  if (allocation.bytes == 0) return;
  heddle_pool_request(this, allocation.bytes);
  const size_t size = round_up(options_.kind, allocation.bytes);
  const std::lock_guard lock(mutex_);
  void* data = reuse(size, stream);
  if (data == nullptr) data = ask_driver(size);
  if (data == nullptr && free_cached(!planted(Defect::kImpatientOom))) data = ask_driver(size);
  if (data == nullptr) throw_out_of_memory(allocation.bytes);
  heddle_pool_hand_out(this, data, allocation.bytes, stream.handle());
  allocation.data = data;
  statistics_.*allocation.account += size;
  statistics_.peak = std::max(statistics_.peak, statistics_.held());
  statistics_.peak_in_use =
      std::max(statistics_.peak_in_use, statistics_.held() - statistics_.cached);
}

void* Pool::reuse(size_t size, Stream& stream) {
  const auto found = cache_.find(size);
  if (found == cache_.end() || found->second.empty()) return nullptr;
  std::vector<CachedBlock>& blocks = found->second;
  auto chosen = blocks.end() - 1;
  for (size_t depth = 1; depth <= std::min(blocks.size(), kSearchDepth); ++depth) {
    const auto block = blocks.end() - static_cast<ptrdiff_t>(depth);
    if (block->free_from.stream != &stream) continue;
    chosen = block;
    break;
  }
  if (!planted(Defect::kEarlyReuse)) stream.wait_for(chosen->free_from);
  void* data = chosen->data;
  blocks.erase(chosen);
  statistics_.cached -= size;
  return data;
}

void* Pool::ask_driver(size_t size) {
  if (size >= kImpossible || size > options_.limit - statistics_.held()) return nullptr;
  capacity_ = statistics_.held() + free_on_device();
  const DeviceGuard guard(device_.ordinal());
  void* data = nullptr;
  const cudaError_t status =
      device_.is_gpu() ? cudaMalloc(&data, size) : cudaMallocHost(&data, size);
  return lacked_memory(status, device_.is_gpu() ? "cudaMalloc" : "cudaMallocHost") ? nullptr : data;
}

void Pool::abandon(Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  const size_t size = allocation.data != nullptr ? round_up(options_.kind, allocation.bytes) : 0;
  statistics_.*std::exchange(allocation.account, &MemoryStatistics::waiting) -= size;
  statistics_.waiting += size;
}

void Pool::release(Allocation& allocation, std::span<const Mark> users) {
  if (allocation.data == nullptr) return;
  Stream* owner = join(users);
  heddle_pool_take_back(this, allocation.data,
                        owner != nullptr ? owner->handle() : HEDDLE_NO_STREAM);
  const CachedBlock block{allocation.data, owner != nullptr ? owner->mark() : Mark{}};
  const size_t size = round_up(options_.kind, allocation.bytes);
  const std::lock_guard lock(mutex_);
  allocation.data = nullptr;
  statistics_.*allocation.account -= size;
  if (options_.kind == PoolKind::kNone) return give_to_driver(block);
  cache_[size].push_back(block);
  statistics_.cached += size;
}

void Pool::give_to_driver(const CachedBlock& block) {
  try {
    block.free_from.synchronize();  // cudaFree does wait today, but does not promise to.
    const DeviceGuard guard(device_.ordinal());
    check_cuda(device_.is_gpu() ? cudaFree(block.data) : cudaFreeHost(block.data), "cudaFree");
  } catch (const DeviceError&) {
    // A faulted device frees nothing until the process ends. The next wait says so.
  }
}

// Returns whether anything was freed.
bool Pool::free_cached(bool wait) {
  const size_t before = statistics_.cached;
  for (auto& [size, blocks] : cache_) {
    const size_t freed = std::erase_if(blocks, [&](const CachedBlock& block) {
      if (!wait && !block.free_from.reached()) return false;
      give_to_driver(block);
      return true;
    });
    statistics_.cached -= freed * size;
  }
  std::erase_if(cache_, [](const auto& entry) { return entry.second.empty(); });
  return statistics_.cached < before;
}

void Pool::empty_cache() {
  const std::lock_guard lock(mutex_);
  free_cached(true);
  capacity_ = statistics_.held() + free_on_device();
}

MemoryStatistics Pool::statistics() const {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

size_t Pool::free_on_device() const {
  if (!device_.is_gpu()) return kImpossible;
  const DeviceGuard guard(device_.ordinal());
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return std::min(free, options_.limit - statistics_.held());
}

void Pool::throw_out_of_memory(size_t bytes) const {
  std::string message =
      text("out of memory on ", device_, ": requested ", format_bytes(bytes), " (", bytes,
           " bytes); live ", format_bytes(statistics_.live), ", workspace ",
           format_bytes(statistics_.workspace), ", waiting to be freed ",
           format_bytes(statistics_.waiting), ", cached ", format_bytes(statistics_.cached));
  if (device_.is_gpu()) message += text(", free ", format_bytes(free_on_device()));
  message += ". Use smaller arrays, or drop those that are no longer needed.";
  if (statistics_.workspace > 0) throw OutOfMemoryBesideScratch(message);
  throw OutOfMemory(message);
}

}  // namespace heddle::runtime
