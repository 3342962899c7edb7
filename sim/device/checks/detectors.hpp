// The device's detectors, one file to a kind of finding. The model calls them with what it saw, and
// they decide what that amounts to and word the report.
//
// Each returns if its kind is ignored or every finding is being collected.
#pragma once

#include <string>
#include <string_view>

#include "sim/core/agent.hpp"
#include "sim/device/memory_block.hpp"

namespace heddle::sim::checks {

// An access that is being made now.
struct Attempt {
  Agent& agent;
  device::AccessRecord deed;
  Range range;
  std::string thread;  // "thread (0,0,0) of block (1,0,0)", if a kernel makes it and that is known.
};

// Wording that the detectors share

// "stream 2" "writes 4 bytes in kernel fill".
Party party_of(const device::AccessRecord& deed, uint64_t bytes, const std::string& thread = "");
Party party_of(const Attempt& attempt);
// Where the block came from and, if its life has ended, where that was.
void add_life_of(const device::MemoryBlock& block, std::vector<Party>& parties);

// race

// Two accesses to the same bytes of `allocation` that nothing orders.
void report_conflict(const device::Allocation& allocation, const device::AccessRecord& earlier,
                     const device::AccessRecord& later, Range bytes);
// The block is used before its stream has reached the place where its life begins.
void report_early_use(const Attempt& attempt, const device::MemoryBlock& block);

// Races in nvcc's own host code are no finding.
void excuse_generated_code();
// What that code must be given to mean that managed variables are ready, so that it is recognised.
char flag_for_managed_variables();

// use-after-free

void report_use_after_free(const Attempt& attempt, const device::MemoryBlock& block);
// The free and the use are both over, and nothing orders the use first.
void report_free_while_in_use(const device::MemoryBlock& block, const device::AccessRecord& use,
                              const device::AccessRecord& free, Range bytes);
void report_double_free(const device::AccessRecord& free, const device::MemoryBlock& block);

// out-of-bounds

// `nearest` is the block that it probably meant, or null.
void report_out_of_bounds(const Attempt& attempt, const device::MemoryBlock* nearest);
void report_foreign_access(const Attempt& attempt, const device::Allocation& allocation,
                           int device);

// uninitialized (a kernel's own reads are judged by the executor, which sees how they are used)

// For an operation that computes with every byte that it reads.
void check_initialized(const Attempt& attempt, const device::MemoryBlock& block);
// After `source` was copied to the host at `to`. Copying undefined bytes is harmless, so they are
// marked, and reported only if the host then loads one.
void watch_undefined_bytes(const Attempt& source, const device::MemoryBlock& block, Address to);

// size-overflow

// Reports a size that is a negative number in disguise. Returns whether it is one.
bool check_size(uint64_t bytes);

// leak

void report_unreachable_memory();
void report_blocks_left_in_pool(const std::vector<const device::MemoryBlock*>& blocks);
// One step of the program's loop has ended.
void check_growth();
void note_undestroyed_handles();
void note_out_of_memory(int device, uint64_t bytes, bool injected);

// Pools that nobody annotated

// A call is given `range` of the allocation. It is empty if only a pointer is given.
void watch_for_pool(const device::Allocation& allocation, Range range);
void note_unannotated_pools();

// api-misuse, by the running thread in its present call

// `what` follows the call's name: "was given ...".
void report_misuse(const std::string& what, std::vector<Party> others = {});
void report_call_in_host_function();
void report_destroyed_handle(const char* noun, SiteId destroyed_at);
void report_unknown_handle(const char* noun);
// A <<<>>> has failed. It is a finding if the thread never asks for the error.
void remember_failed_launch(std::string_view kernel, const std::string& why);
void report_unchecked_launches();

}  // namespace heddle::sim::checks
