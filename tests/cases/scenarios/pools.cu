// Annotated pools, and leaks in all three senses.
#include <heddle/annotate.h>

#include <memory>
#include <vector>

#include "tests/cases/scenarios/cuda_helpers.hpp"

namespace {

// Cuts one allocation into equal slots, and reuses the last that came back.
class Pool {
 public:
  static constexpr int kSlots = 16;

  explicit Pool(Buffer::Place place = Buffer::kDevice) : memory_(place, kSlots * kCount) {
    for (int slot = kSlots; slot-- > 0;) spare_.push_back(memory_ + slot * kCount);
  }
  ~Pool() { heddle_pool_expect_empty(this); }

  int* take(const void* stream, size_t bytes = kBytes) {
    heddle_pool_request(this, bytes);
    int* block = spare_.back();
    spare_.pop_back();
    heddle_pool_hand_out(this, block, bytes, stream);
    return block;
  }
  void give_back(int* block, const void* stream) {
    heddle_pool_take_back(this, block, stream);
    spare_.push_back(block);
  }

 private:
  Buffer memory_;
  std::vector<int*> spare_;
};

// Fills a block on `stream` and gives it back there.
void use_briefly(Pool& pool, cudaStream_t stream) {
  int* block = pool.take(stream);
  fill(block, 1, stream);
  pool.give_back(block, stream);
}

}  // namespace

BUGGY(pool_block_moves_to_another_stream, "race", "Nothing makes stream 2 wait for stream 1") {
  Pool pool;
  const Stream first, second;
  use_briefly(pool, first);
  if (!bug) order_after(second, first);
  use_briefly(pool, second);
}

CORRECT(pool_block_moves_after_the_host_has_waited, "") {
  Pool pool;
  const Stream first, second;
  int* block = pool.take(first);
  fill(block, 1, first);
  first.wait();
  pool.give_back(block, first);
  use_briefly(pool, second);
}

BUGGY(pool_block_returned_by_the_host_too_early, "race", "synchronize") {
  Pool pool;
  const Stream stream;
  int* block = pool.take(HEDDLE_NO_STREAM);
  fill(block, 1, stream);
  if (!bug) stream.wait();
  pool.give_back(block, HEDDLE_NO_STREAM);
}

BUGGY(pinned_pool_block_reused_during_its_upload, "race") {
  Pool pool(Buffer::kPinned);
  const Buffer data;
  const Stream stream;
  int* block = pool.take(HEDDLE_NO_STREAM);
  CHECK(cudaMemcpyAsync(data, block, kBytes, cudaMemcpyHostToDevice, stream));
  pool.give_back(block, stream);
  if (!bug) stream.wait();
  pool.give_back(pool.take(HEDDLE_NO_STREAM), HEDDLE_NO_STREAM);
}

BUGGY(pool_block_used_after_its_return, "use-after-free", "'activations'") {
  Pool pool;
  int* block = pool.take(nullptr);
  heddle_name_block(block, "activations");
  if (!bug) fill(block, 1);
  pool.give_back(block, nullptr);
  if (bug) fill(block, 1);
}

BUGGY(pool_block_overruns_into_its_rounding, "out-of-bounds", "252-byte pool block") {
  Pool pool;
  int* block = pool.take(nullptr, bug ? kBytes - sizeof(int) : kBytes);
  fill(block, 1);
  pool.give_back(block, nullptr);
}

CORRECT(one_warp_spans_two_adjacent_blocks, "") {
  Pool pool;
  int* first = pool.take(nullptr);
  int* second = pool.take(nullptr);
  fill(second - 5, 1, nullptr, 10);
  pool.give_back(first, nullptr);
  pool.give_back(second, nullptr);
}

BUGGY(recycled_block_trusted_to_keep_its_values, "uninitialized") {
  Pool pool;
  use_briefly(pool, nullptr);
  int* block = pool.take(nullptr);
  if (!bug) fill(block, 0);
  increment(block, block);
  pool.give_back(block, nullptr);
}

BUGGY(pool_block_returned_twice, "use-after-free", "twice") {
  Pool pool;
  int* block = pool.take(nullptr);
  pool.give_back(block, nullptr);
  if (bug) pool.give_back(block, nullptr);
}

BUGGY(pool_asked_for_a_negative_size, "size-overflow", "3000000000") {
  const size_t bytes = 3'000'000'000;
  heddle_pool_request(nullptr, bug ? static_cast<size_t>(static_cast<int>(bytes)) : bytes);
}

BUGGY(inner_pool_outlives_its_outer_block, "use-after-free") {
  Pool outer;
  const char inner = 0;
  int* arena = outer.take(nullptr);
  heddle_pool_hand_out(&inner, arena + 8, 8 * sizeof(int), nullptr);
  if (bug) outer.give_back(arena, nullptr);
  fill(arena + 8, 1, nullptr, 8);
  heddle_pool_take_back(&inner, arena + 8, nullptr);
  if (!bug) outer.give_back(arena, nullptr);
}

BUGGY(block_left_in_a_dying_pool, "leak", "never given back") {
  Pool pool;
  int* block = pool.take(nullptr);
  if (!bug) pool.give_back(block, nullptr);
}

// The fixed loop keeps a window of three, which fills over its first steps.
BUGGY(history_kept_for_every_step, "leak", "4 steps in a row") {
  Pool pool;
  std::vector<int*> history;
  for (int step = 0; step < 8; ++step) {
    history.push_back(pool.take(HEDDLE_NO_STREAM));
    if (!bug && history.size() > 3) {
      pool.give_back(history.front(), HEDDLE_NO_STREAM);
      history.erase(history.begin());
    }
    heddle_step_end();
  }
  for (int* block : history) pool.give_back(block, HEDDLE_NO_STREAM);
}

CORRECT(a_growing_cache_is_no_leak, "") {
  const char pool = 0;
  std::vector<std::unique_ptr<Buffer>> cache;
  for (int step = 1; step <= 8; ++step) {
    const int* block = *cache.emplace_back(new Buffer(Buffer::kDevice, step * kCount));
    heddle_pool_hand_out(&pool, block, step * kBytes, HEDDLE_NO_STREAM);
    heddle_pool_take_back(&pool, block, HEDDLE_NO_STREAM);
    heddle_step_end();
  }
}

BUGGY(cycle_of_shared_pointers_pins_a_buffer, "leak", "256-byte device allocation") {
  struct Node {
    Buffer buffer;
    std::shared_ptr<Node> next;
  };
  const auto node = std::make_shared<Node>();
  node->next = node;
  if (!bug) node->next.reset();
}

BUGGY(pinned_staging_is_never_freed, "leak", "pinned allocation") {
  int* staging = nullptr;
  CHECK(cudaMallocHost(&staging, kBytes));
  if (!bug) CHECK(cudaFreeHost(staging));
}

__device__ int* kept_on_device;

CORRECT(memory_that_stays_reachable_is_no_leak, "") {
  static int** volatile table = nullptr;
  static int* volatile middle = nullptr;
  int* blocks[4] = {};
  for (int*& block : blocks) CHECK(cudaMalloc(&block, kBytes));
  table = reinterpret_cast<int**>(blocks[0]);
  middle = blocks[1] + 5;
  CHECK(cudaMemcpy(table, &blocks[2], sizeof(int*), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyToSymbol(kept_on_device, &blocks[3], sizeof(int*)));
  fill(middle, 1, nullptr, 1);
}

// Its destructor runs after the runtime has unloaded, and can only be refused.
static struct LateOwner {
  void* memory = nullptr;
  ~LateOwner() {
    if (memory != nullptr) REQUIRE(cudaFree(memory) == cudaErrorCudartUnloading);
    *static_cast<void* volatile*>(&memory) = nullptr;
  }
} late_owner;

CORRECT(a_free_after_unloading_is_no_leak, "") {
  CHECK(cudaMalloc(&late_owner.memory, kBytes));
}

BUGGY(cache_fills_the_device, "crash", "", "--device-memory 8MiB") {
  const Buffer weights;
  std::vector<void*> cache(bug ? 4 : 3);
  for (void*& block : cache) CHECK(cudaMalloc(&block, 2 << 20));
  for (void* block : cache) CHECK(cudaFree(block));
}
