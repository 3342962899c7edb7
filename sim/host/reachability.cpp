// Which blocks the program can still reach at its end, for the leak check. The search is
// conservative, like a garbage collector's: any aligned word counts as a pointer.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "sim/base/address_table.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/frames.hpp"
#include "sim/host/heap.hpp"
#include "sim/host/mappings.hpp"
#include "sim/host/thread.hpp"
#include "sim/process/modules.hpp"
#include "sim/process/stacks.hpp"

namespace heddle::sim::host {
namespace {

using address_map::kPage;

// Calls `function` on the parts of anonymous memory that have ever been touched.
template <typename Function>
void for_each_touched(Range range, Function function) {
  constexpr uint64_t kWorthAsking = 256 << 10;
  const long map = range.size() < kWorthAsking
                       ? -1
                       : system_call(SYS_open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (map < 0) return function(range);
  std::vector<uint64_t> entries(4096);
  for (Address start = range.begin / kPage * kPage; start < range.end;
       start += entries.size() * kPage) {
    constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
    const uint64_t pages = std::min(entries.size(), (range.end - start + kPage - 1) / kPage);
    if (system_call(SYS_pread64, map, entries.data(), 8 * pages, start / kPage * 8) !=
        static_cast<long>(8 * pages)) {
      std::ranges::fill(entries, kPresentOrSwapped);
    }
    for (uint64_t page = 0; page < pages; ++page) {
      if ((entries[page] & kPresentOrSwapped) == 0) continue;
      const Address base = start + page * kPage;
      function(Range{std::max(base, range.begin), std::min(base + kPage, range.end)});
    }
  }
  system_call(SYS_close, map);
}

class PointerSearch {
 public:
  explicit PointerSearch(const std::vector<LeakCandidate>& candidates)
      : candidates_(candidates),
        order_(candidates.size()),
        reached_(candidates.size()),
        missing_(candidates.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](size_t index) { return candidates[index].range.begin; });
    for (size_t index = 0; index < candidates.size(); ++index) {
      hull_ = {std::min(hull_.begin, candidates[index].range.begin),
               std::max(hull_.end, candidates[index].range.end + 1)};
      if (candidates[index].root) reach(index);
    }
  }

  // It reads the gaps between locals too, which AddressSanitizer would forbid.
  [[gnu::no_sanitize_address]] void scan(Range range) {
    for (Address place = round_up(range.begin, 8); place + 8 <= range.end && missing_ > 0;
         place += 8) {
      follow(*reinterpret_cast<const Address*>(place));
    }
  }

  void follow(Address word) {
    if (hull_.contains(word)) follow_to_candidate(word);
    const HeapBlock* block = is_in_heap(word) ? block_near(word) : nullptr;
    if (block == nullptr || !block->live || word - block->range.begin > block->range.size()) return;
    if (!std::exchange(seen_blocks_[block->range.begin], true)) host_work_.push_back(block->range);
  }

  // Device memory comes last: it is large, and seldom holds the only pointer to anything.
  std::vector<bool> finish() {
    host_work_.push_back(mapped_range());
    while (missing_ > 0 && !(host_work_.empty() && device_work_.empty())) {
      std::vector<Range>& work = host_work_.empty() ? device_work_ : host_work_;
      const Range range = work.back();
      work.pop_back();
      for_each_touched(range, [&](Range part) { scan(part); });
    }
    return std::move(reached_);
  }

 private:
  void follow_to_candidate(Address word) {
    const auto after = std::ranges::upper_bound(
        order_, word, {}, [&](size_t index) { return candidates_[index].range.begin; });
    if (after != order_.begin() && word <= candidates_[after[-1]].range.end) reach(after[-1]);
  }

  void reach(size_t index) {
    if (reached_[index]) return;
    reached_[index] = true;
    --missing_;
    device_work_.push_back(candidates_[index].contents);
  }

  const std::vector<LeakCandidate>& candidates_;
  std::vector<size_t> order_;  // Indices of the candidates, by address.
  std::vector<bool> reached_;
  size_t missing_;  // How many are not reached yet.
  Range hull_ = {~Address{0}, 0};
  AddressTable<bool> seen_blocks_;
  std::vector<Range> host_work_;
  std::vector<Range> device_work_;
};

// The simulator's frames on the running thread hold the program's registers, and otherwise only
// stale words. Returns where the program's frames begin.
[[gnu::noinline]] Address scan_saved_registers(PointerSearch& search) {
  auto bottom = reinterpret_cast<Address>(__builtin_frame_address(0));
  StackWalk walk(self());
  for (const StackFrame* frame = walk.next();
       frame != nullptr && frame->module.owner == KnownModule::Owner::kSimulator;
       frame = walk.next()) {
    search.scan({frame->saved_registers, frame->range.end});
    bottom = frame->range.end;
  }
  return bottom;
}

}  // namespace

std::vector<bool> find_reachable(const std::vector<LeakCandidate>& candidates) {
  if (candidates.empty()) return {};
  __builtin_unwind_init();  // Saves every register that a caller may be using.
  PointerSearch search(candidates);
  for (const LoadedModule& module : loaded_modules()) {
    if (module.extent == own_module()) continue;
    for (const Range segment : module.writable) search.scan(segment);
    search.scan(module.thread_locals);  // Those of libraries loaded late are only here.
  }
  for (const Range locals : main_thread_locals()) search.scan(locals);
  for (const Thread* thread : threads()) {
    search.follow(reinterpret_cast<Address>(thread->result));
    if (thread->finished() || thread->service) continue;
    search.follow(reinterpret_cast<Address>(thread->argument));
    Address lowest = thread->live_frames;
    if (lowest == 0) {
      lowest = thread == &self() ? scan_saved_registers(search) : thread->fiber.stack_pointer();
    }
    if (lowest - thread->stack.begin <= thread->stack.size()) {
      search.scan({lowest, stacks::top_of(thread->slot)});
    }
  }
  return search.finish();
}

}  // namespace heddle::sim::host
