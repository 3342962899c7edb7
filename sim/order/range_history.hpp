// Who last wrote, and who has since read, each byte of one device allocation.
//
// Bytes with the same past share one segment, so the cost follows the number of ranges accessed and
// not their size. An access is forgotten only when a later one stands in for it: one that is
// ordered after it, and conflicts with everything that it would.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/order/byte_set.hpp"
#include "sim/order/vector_clock.hpp"

namespace heddle::sim::device {

enum class Activity : uint8_t {
  kKernel,
  kCall,          // A copy, a fill or a library's operation.
  kStagedUpload,  // A cudaMemcpy from pageable memory, which returns before it has ended.
  kAllocate,
  kFree,
  kHandOut,
  kTakeBack,
};

// One access, without its place in memory.
struct AccessRecord {
  Epoch epoch;
  Access access = Access::kRead;
  Activity role = Activity::kCall;
  // The idle stream in whose place a thread did it, if any. No stream is agent 0.
  AgentId for_stream{};
  std::string_view name;  // A call's, or a kernel's mangled one. It outlives the execution.
  uint32_t serial = 0;    // Rises in the order in which the program asked for things.
  SiteId site = SiteId::kNone;

  // Whom a report names.
  AgentId doer() const { return for_stream != AgentId{} ? for_stream : epoch.agent; }

  bool operator==(const AccessRecord& other) const {
    return serial == other.serial && epoch == other.epoch && access == other.access &&
           site == other.site;
  }
};

class History {
 public:
  struct Conflict {
    AccessRecord earlier;
    Range bytes;  // The first run of bytes that both touch.
  };

  // Adds an access to `range`, or to those of its bytes that are in `mask`, by an agent whose clock
  // is `clock`. Returns the first earlier access that conflicts with it and is not ordered before.
  std::optional<Conflict> add(Range range, const ByteMask* mask, const AccessRecord& deed,
                              const VectorClock& clock);

  // Calls `visit` for each part of an access within `range` that `clock` is not ordered after.
  void for_each_unordered(
      Range range, const VectorClock& clock,
      const std::function<void(const AccessRecord&, Range, const ByteMask*)>& visit) const;

  void clear() { segments_.clear(); }
  size_t segment_count() const { return segments_.size(); }

 private:
  struct Entry {
    AccessRecord deed;
    std::shared_ptr<const ByteMask> mask;  // Null: the whole segment.

    bool operator==(const Entry&) const = default;
  };
  struct Segment {
    Address end = 0;
    std::vector<Entry> entries;
  };
  using Segments = std::map<Address, Segment>;

  Segments::iterator split_at(Address address);
  void join_equal_neighbours(Segments::iterator first, Address end);
  static std::optional<Conflict> find_conflict(Range range, const Segment& segment,
                                               const Entry& entry, const VectorClock& clock);
  static void insert(Range range, Segment& segment, Entry entry, const VectorClock& clock);

  Segments segments_;
};

}  // namespace heddle::sim::device
