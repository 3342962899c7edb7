// The hooks of heddle/annotate.h that concern memory. They are no CUDA calls: they start no
// runtime, may be made anywhere, and never fail.
#include <heddle/annotate.h>

#include "sim/abi/cudart/front.hpp"

namespace {

template <typename Body>
void annotate(const char* name, const Body& body) {
  const SimulatorScope scope;
  ThreadState& thread = this_thread();
  thread.call = name;
  thread.site = site_of_call(thread);
  body();
}

// Null for no stream, and for a bad handle, which has been reported.
Stream* stream_of(const void* handle) {
  if (handle == HEDDLE_NO_STREAM) return nullptr;
  scheduler().point({this_thread().call, kDriverObject});
  try {
    return &stream_named(static_cast<cudaStream_t>(const_cast<void*>(handle)));
  } catch (const CudaError&) {
    return nullptr;
  }
}

}  // namespace

HEDDLE_EXPORT void heddle_hook_pool_request(const void*, size_t bytes) {
  annotate("heddle_pool_request", [&] { checks::check_size(bytes); });
}

HEDDLE_EXPORT void heddle_hook_pool_hand_out(const void* pool, const void* block, size_t bytes,
                                             const void* stream) {
  annotate("heddle_pool_hand_out", [&] {
    this_process().annotated_pools.hand_out(pool, Range::at(block, bytes), stream_of(stream));
  });
}

HEDDLE_EXPORT void heddle_hook_pool_take_back(const void* pool, const void* block,
                                              const void* stream) {
  annotate("heddle_pool_take_back", [&] {
    this_process().annotated_pools.take_back(pool, reinterpret_cast<Address>(block),
                                             stream_of(stream));
  });
}

HEDDLE_EXPORT void heddle_hook_pool_expect_empty(const void* pool) {
  annotate("heddle_pool_expect_empty", [&] { this_process().annotated_pools.expect_empty(pool); });
}

HEDDLE_EXPORT void heddle_hook_name_block(const void* pointer, const char* name) {
  const SimulatorScope scope;
  const auto address = reinterpret_cast<Address>(pointer);
  MemoryBlock* block = this_process().annotated_pools.held_block(address);
  if (block == nullptr) block = machine().memory.find(address);
  if (block != nullptr && name != nullptr) block->name = name;
}

HEDDLE_EXPORT void heddle_hook_step_end() {
  annotate("heddle_step_end", checks::check_growth);
}
