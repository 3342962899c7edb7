#include "sim/process/thread_block.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstring>
#include <utility>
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

// glibc's thread record begins with a header whose size the ABI fixes. A node of the list of all
// threads comes next, and the thread's id soon after.
constexpr size_t kHeaderBytes = 704;

struct ListNode {
  ListNode* next;
  ListNode* previous;
};

struct Template {
  Range source;  // The real thread's whole stack.
  Address thread_pointer = 0;
  std::vector<uint64_t> words;         // From below its thread-locals up to the end of `source`.
  std::vector<size_t> inner_pointers;  // Indices into `words`.
  std::vector<VectorEntry> vector;
};

// Made once for the process, before any checkpoint. The loader writes to it (see `enlist`), so it
// is rolled back with the loader's own data.
constinit Template* model = nullptr;
constinit ListNode* real_thread_node = nullptr;

ListNode* node_of(Address thread_pointer) {
  return reinterpret_cast<ListNode*>(thread_pointer + kHeaderBytes);
}

// dlopen gives a library's initial-exec thread-locals their first values by walking glibc's list of
// threads, before it runs the library's constructors, and no call shows us that moment. So every
// block is on that list, and the template too. Only `next` is set: glibc follows `previous` only to
// remove a thread, which it never does for ours.
void enlist(Address thread_pointer) {
  node_of(thread_pointer)->next = std::exchange(real_thread_node->next, node_of(thread_pointer));
}

// glibc's recursive locks, such as the loader's, know their owner by the id in its record. A thread
// that really waited for one would stop all threads, since they share one real thread. With the
// same id in every record none does, and host/library_locks.hpp keeps the threads apart instead.
void take_main_thread_id(Address record) {
  const long own_id = system_call(SYS_gettid);
  for (size_t offset = kHeaderBytes; offset < kHeaderBytes + 64; offset += sizeof(int)) {
    int& word = *reinterpret_cast<int*>(record + offset);
    if (word == own_id) word = static_cast<int>(system_call(SYS_getpid));
  }
}

void* copy_own_block(void* /*unused*/) {
  const auto self = reinterpret_cast<Address>(__builtin_thread_pointer());
  const Address begin = reinterpret_cast<Address>(__builtin_frame_address(0)) / 64 * 64;
  model->thread_pointer = self;
  model->words.assign(reinterpret_cast<uint64_t*>(begin),
                      reinterpret_cast<uint64_t*>(model->source.end));
  const auto* vector = reinterpret_cast<VectorEntry* const*>(self)[1];
  model->vector.assign(vector - 1, vector + vector[-1].value + 1);
  take_main_thread_id(reinterpret_cast<Address>(model->words.data()) + (self - begin));
  return nullptr;
}

}  // namespace

void capture_template(Address shared_code) {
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

  real_thread_node = node_of(reinterpret_cast<Address>(__builtin_thread_pointer()));
  HEDDLE_ASSERT(real_thread_node->next->previous == real_thread_node);
  enlist(thread_pointer_below(reinterpret_cast<Address>(model->words.data()) + size()));
}

uint64_t size() {
  return model->words.size() * sizeof(uint64_t);
}

Address thread_pointer_below(Address top) {
  return top - (model->source.end - model->thread_pointer);
}

Address make(Address top) {
  const uint64_t shift = top - model->source.end;
  auto* words = reinterpret_cast<uint64_t*>(top - size());
  const Address pointer = thread_pointer_below(top);
  // A block that an earlier thread used is on the list already, and keeps its place there.
  ListNode* const next = node_of(pointer)->next;
  std::memcpy(words, model->words.data(), size());
  for (const size_t index : model->inner_pointers) words[index] += shift;
  node_of(pointer)->next = next;
  if (next == nullptr) enlist(pointer);

  // The loader may grow the vector with realloc.
  auto* vector = static_cast<VectorEntry*>(
      own_heap::allocate(model->vector.size() * sizeof(VectorEntry), alignof(VectorEntry)));
  for (size_t index = 0; index < model->vector.size(); ++index) {
    const Address value = model->vector[index].value;
    vector[index] = {model->source.contains(value) ? value + shift : value, 0};
  }

  reinterpret_cast<VectorEntry**>(pointer)[1] = vector + 1;
  return pointer;
}

}  // namespace heddle::sim::thread_block
