#include "sim/ptx/checks/race_report.hpp"

#include <fmt/core.h>

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

using order::Distance;

std::string_view missing_order(Distance distance) {
  if (distance == Distance::kSameWarp) {
    return "there is no __syncwarp() or __syncthreads() between them. The lanes of a warp do not "
           "run in lockstep";
  }
  if (distance == Distance::kSameBlock) return "there is no __syncthreads() between them";
  return "nothing orders their blocks. Make both accesses atomic, or publish the first with "
         "__threadfence() and an atomic flag, or split the kernel in two";
}

std::string message_of(const Grid& grid, const KernelRace& race) {
  const std::string_view memory = race.space == Space::kShared ? "shared" : "global";
  const auto two_threads = [&](std::string_view reason) {
    const std::string place =
        race.owner
            ? fmt::format("the shared memory of their cluster's block of rank {}", *race.owner)
            : fmt::format("{} memory", memory);
    return fmt::format("Two threads of a kernel race in {}: {}.", place, reason);
  };
  switch (race.cause) {
    case Cause::kKernelScopeRace:
      return two_threads(
          "threads of different blocks use an atomic operation whose scope is one block or one "
          "cluster");
    case Cause::kClusterScopeRace:
      return two_threads(
          "they are in different blocks of a cluster, and what should order them is relaxed or has "
          "the scope of one block");
    case Cause::kTensorMapProxyRace:
      return "A tensor copy may use an old value of a tensor map that the kernel has changed. Maps "
             "have a cache of their own, which no barrier or __threadfence() refreshes.";
    case Cause::kKernelUnpublishedCopy:
      return two_threads(fmt::format(
          "an asynchronous copy lasts until its thread has waited for it, and {}{}",
          race.earlier.moment.block == race.later.moment.block
              ? "there is no barrier between that wait and the other thread's access"
              : "nothing orders their blocks after such a wait",
          race.space == Space::kGlobal
              ? ". A wait with .read does not count, since it frees only the copy's source"
              : ""));
    case Cause::kKernelMissingAcquire:
      return two_threads(fmt::format(
          "the second has seen the first's flag, but has no fence of wide enough scope after "
          "that{}",
          race.has_stale_line ? ". The kernel loaded the same 128-byte line before the store, so a "
                                "cache may still hold the old value"
                              : ""));
    case Cause::kKernelReadOnlyLoad:
      return "A kernel loads through the read-only cache (ld.global.nc, a texture or a surface) "
             "what it has written "
             "itself. No barrier or fence refreshes that cache, so the old value may come back.";
    case Cause::kKernelProxyRace:
      if (grid.sites[race.later.site].instruction->memory.is_operand) {
        return "A wgmma may overtake an ordinary store to shared memory. It reads through the "
               "asynchronous proxy, which a barrier alone does not order.";
      }
      return fmt::format(
          "A bulk copy, such as cuda::memcpy_async makes from compute capability 9.0 on, may "
          "overtake an ordinary store to {} memory. Such copies use the "
          "asynchronous proxy, which a barrier or __threadfence() alone does not order.",
          memory);
    default:
      if (race.owner) return two_threads("there is no cluster.sync() between them");
      return two_threads(missing_order(distance_between(race.earlier.moment, race.later.moment)));
  }
}

}  // namespace

Fault fault_of(const Grid& grid, const KernelRace& race) {
  const auto party_of = [&](const KernelRace::Side& side) {
    const Site site = grid.sites[side.site];
    const Address start = race.byte - race.byte % site.instruction->access_bytes();
    return access_party(grid, {site.source, side.moment.block, side.moment.thread},
                        *site.instruction, race.space, start);
  };
  return {race.cause, message_of(grid, race), {party_of(race.earlier), party_of(race.later)}};
}

void raise_race(Warp& warp, const KernelRace& race) {
  const Instruction& instruction = *warp.grid.sites[race.later.site].instruction;
  if (warp.grid.reported.contains({&instruction, Kind::kRace})) return;
  warp.grid.raise(warp, instruction, fault_of(warp.grid, race));
}

}  // namespace heddle::sim::ptx
