#include "sim/process/thread_block.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstring>
#include <vector>

#include "sim/base/assert.hpp"
#include "sim/base/system_call.hpp"
#include "sim/process/heap.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::thread_block {
namespace {

// An entry of the dynamic thread vector, which says where each module's thread-locals are. The
// second word of the thread record points at entry 0, and entry -1 holds the capacity.
struct VectorEntry {
  Address value;
  Address to_free;
};

struct Template {
  Range source;  // The real thread's whole stack.
  Address thread_pointer = 0;
  std::vector<uint64_t> words;
  std::vector<size_t> inner_pointers;  // Indices into `words`.
  std::vector<size_t> id_offsets;      // From the thread pointer.
  std::vector<VectorEntry> vector;
};

constinit Template* model = nullptr;

void* copy_own_block(void* /*unused*/) {
  const auto self = reinterpret_cast<Address>(__builtin_thread_pointer());
  const Address begin = reinterpret_cast<Address>(__builtin_frame_address(0)) / 64 * 64;
  model->thread_pointer = self;
  model->words.assign(reinterpret_cast<uint64_t*>(begin),
                      reinterpret_cast<uint64_t*>(model->source.end));
  const auto* vector = reinterpret_cast<VectorEntry* const*>(self)[1];
  model->vector.assign(vector - 1, vector + vector[-1].value + 1);
  const long id = system_call(SYS_gettid);
  // The id follows the 704-byte header that the ABI fixes, and a list node.
  for (size_t offset = 704; offset < 768; offset += sizeof(int)) {
    if (*reinterpret_cast<int*>(self + offset) == id) model->id_offsets.push_back(offset);
  }
  return nullptr;
}

}  // namespace

void capture_template(Address shared_code) {
  const PersistentScope persistent;
  model = new Template();
  // Aligned like a slot's top, so that over-aligned thread-locals stay aligned in the copies.
  const uint64_t bytes = stacks::kMaxBytes;
  const long mapping = system_call(SYS_mmap, 0, 2 * bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  HEDDLE_ASSERT(mapping > 0);
  model->source = Range::sized(round_up(mapping, bytes), bytes);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, reinterpret_cast<void*>(model->source.begin), bytes);
  pthread_t thread{};
  HEDDLE_ASSERT(pthread_create(&thread, &attributes, copy_own_block, nullptr) == 0);
  pthread_join(thread, nullptr);
  system_call(SYS_munmap, mapping, 2 * bytes);

  const std::optional<LoadedModule> shared = module_at(shared_code);
  HEDDLE_ASSERT(shared && !shared->thread_locals.empty());
  model->vector[shared->thread_local_index + 1].value = shared->thread_locals.begin;

  for (size_t index = 0; index < model->words.size(); ++index) {
    if (model->source.contains(model->words[index])) model->inner_pointers.push_back(index);
  }
}

uint64_t size() {
  return model->words.size() * sizeof(uint64_t);
}

Address thread_pointer_below(Address top) {
  return top - (model->source.end - model->thread_pointer);
}

Address make(Address top, int thread_id) {
  const uint64_t shift = top - model->source.end;
  auto* words = reinterpret_cast<uint64_t*>(top - size());
  std::memcpy(words, model->words.data(), size());
  for (const size_t index : model->inner_pointers) words[index] += shift;

  // The loader may grow the vector with realloc.
  auto* vector = static_cast<VectorEntry*>(
      own_heap::allocate(model->vector.size() * sizeof(VectorEntry), alignof(VectorEntry)));
  for (size_t index = 0; index < model->vector.size(); ++index) {
    const Address value = model->vector[index].value;
    vector[index] = {model->source.contains(value) ? value + shift : value, 0};
  }

  const Address pointer = thread_pointer_below(top);
  reinterpret_cast<VectorEntry**>(pointer)[1] = vector + 1;
  for (const size_t offset : model->id_offsets) {
    *reinterpret_cast<int*>(pointer + offset) = thread_id;
  }
  return pointer;
}

}  // namespace heddle::sim::thread_block
