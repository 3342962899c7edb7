// The simulator's own two heaps, which are apart from the program's: one that is rolled back, and a
// persistent one.
//
// Between executions all memory of the process is rolled back to a checkpoint: the program's, the C
// library's, and the simulator's globals and heap. So nothing needs resetting or destroying, and an
// execution may be abandoned anywhere. The persistent heap is the one exception. What lives there
// must never point into memory that was allocated outside it after the checkpoint.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace heddle::sim {

// While one exists, the simulator allocates from the persistent heap. Reach no scheduling point and
// report nothing inside it.
class PersistentScope {
 public:
  explicit PersistentScope(bool active = true) : outer_(std::exchange(active_, active)) {}
  PersistentScope(const PersistentScope&) = delete;
  PersistentScope& operator=(const PersistentScope&) = delete;
  ~PersistentScope() { active_ = outer_; }

  static bool active() { return active_; }

 private:
  static inline bool active_ = false;
  bool outer_;
};

// The ways into the persistent heap: pointers that survive roll-backs, and are null at first.
enum class PersistentRoot : uint8_t {
  kStacks,
  kSideEffects,
  kCheckpoint,
  kModules,
  kCompilations,
  kModuleFiles,
  kModulesThatTryLocks,
  kCount
};
void*& persistent_root(PersistentRoot root);

// The one T that lives at `root`, made on first use. Change it only inside a PersistentScope.
template <typename T>
T& persistent(PersistentRoot root) {
  void*& slot = persistent_root(root);
  if (slot == nullptr) {
    const PersistentScope scope;
    slot = new T();
  }
  return *static_cast<T*>(slot);
}

namespace own_heap {

// The pages of a freed block of this size or more go back to the system.
inline constexpr uint64_t kReturnedToSystem = 4 << 20;

void* allocate(size_t bytes, size_t alignment);
void release(void* block);
bool owns(const void* block);
size_t usable_size(const void* block);

// Says whether processes forked from now on share the persistent heap or get their own copy.
void share_persistent(bool shared);

}  // namespace own_heap
}  // namespace heddle::sim
