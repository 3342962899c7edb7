// One rank's call of a collective, a send or a receive: which bytes it reads, where those that it
// writes come from, and whether it agrees with the other ranks' calls.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/ids.hpp"
#include "sim/libraries/nccl/reduction.hpp"

namespace heddle::sim::libraries::nccl {

// Which ranks give data, or get it.
enum class Who : uint8_t { kAll, kRoot, kNobody };

// How data flows among the ranks, in chunks of the call's `count` elements.
struct Pattern {
  Who givers = Who::kAll;
  Who takers = Who::kAll;
  bool reduces = false;
  bool splits = false;   // A giver has a chunk for each rank, and not one for all.
  bool gathers = false;  // A taker keeps a chunk of each rank.

  bool operator==(const Pattern&) const = default;
};

inline constexpr Pattern kAllReduce = {.reduces = true};
inline constexpr Pattern kReduce = {.takers = Who::kRoot, .reduces = true};
inline constexpr Pattern kReduceScatter = {.reduces = true, .splits = true};
inline constexpr Pattern kBroadcast = {.givers = Who::kRoot};
inline constexpr Pattern kScatter = {.givers = Who::kRoot, .splits = true};
inline constexpr Pattern kAllGather = {.gathers = true};
inline constexpr Pattern kGather = {.takers = Who::kRoot, .gathers = true};
inline constexpr Pattern kAllToAll = {.splits = true, .gathers = true};
// The root of these two is the peer.
inline constexpr Pattern kSend = {.takers = Who::kNobody};
inline constexpr Pattern kReceive = {.givers = Who::kNobody};

struct Transfer {
  Pattern pattern;
  Address from = 0;
  Address to = 0;
  uint64_t count = 0;
  DataType type;
  Reduction reduction;
  int root = 0;

  int rank = 0;
  int ranks = 1;
  std::string_view call;
  SiteId site = SiteId::kNone;

  bool is_collective() const { return pattern != kSend && pattern != kReceive; }
  uint64_t chunk_bytes() const { return count * type.size(); }

  // The rank's buffers. Each is empty if the rank has no use for it.
  Range input() const;
  Range output() const;
  // The ranks whose data this one gets, in order.
  std::vector<int> sources() const;
  // Where the chunk for this rank begins in each source's input.
  uint64_t source_offset() const { return pattern.splits ? rank * chunk_bytes() : 0; }
  // Where the chunk of `source` goes.
  Range place_for(int source) const;
  // Whether the rank's own chunk is already where it is to go.
  bool is_in_place() const;

  // "ncclReduce of 64 ncclFloat32 with ncclSum, root 1"
  std::string description() const;
};

// The two calls meet as parts of one collective, or as a send and its receive.
enum class Agreement : uint8_t {
  kAgree,
  kWrongData,  // They move the same bytes, and mean different things by them.
  kHang,
};
Agreement agreement_of(const Transfer& first, const Transfer& second);

// Reports buffers of the running thread's call that overlap, other than in NCCL's in-place form.
void check_own_buffers(const Transfer& transfer);
// Reports a race among the calls that the thread has grouped for one rank, which run at one time.
void check_grouped_buffers(const std::vector<Transfer>& transfers);

}  // namespace heddle::sim::libraries::nccl
