#include "sim/device/memory_block.hpp"

#include <fmt/core.h>

#include <array>

#include "sim/base/units.hpp"
#include "sim/core/timeline.hpp"

namespace heddle::sim::device {

bool MemoryBlock::is_reservation() const {
  return allocation == this && allocation->kind == MemoryKind::kReserved;
}

bool MemoryBlock::is_usable() const {
  return held || (allocation == this && allocation->in_graph);
}

std::string MemoryBlock::description() const {
  static constexpr std::array kNouns = {
      "device allocation", "stream-ordered allocation", "device heap block",
      "device variable",   "reserved address range",    "physical allocation",
      "CUDA array",        "managed allocation",        "managed variable",
      "pinned allocation", "registered range"};
  const char* noun = allocation == this ? kNouns[static_cast<size_t>(allocation->kind)]
                     : parent != nullptr && parent->is_reservation() ? "mapping"
                                                                     : "pool block";
  const std::string size =
      range.size() < 1024 ? fmt::format("{}-byte", range.size()) : format_size(range.size());
  return name.empty() ? fmt::format("the {} {}", size, noun)
                      : fmt::format("the {} {} '{}'", size, noun, name);
}

std::string MemoryBlock::describe(Address address) const {
  return fmt::format("offset {} of {}", static_cast<int64_t>(address - range.begin), description());
}

void add_to_timeline(const MemoryBlock& block, bool begins, AgentId stream) {
  using Type = Timeline::MemoryChange::Type;
  const Allocation* allocation = block.allocation;
  // A block of a block takes no more of the device.
  const bool is_part = block.parent != nullptr;
  if (allocation == nullptr || allocation->charge == 0 || (is_part && block.parent != allocation)) {
    return;
  }
  timeline::on_memory({.type = is_part ? (begins ? Type::kHandOut : Type::kTakeBack)
                                       : (begins ? Type::kAllocate : Type::kFree),
                       .device = static_cast<uint32_t>(allocation->device),
                       .address = block.range.begin,
                       .bytes = block.range.size(),
                       .charge = is_part ? 0 : allocation->charge,
                       .stream = static_cast<uint32_t>(index_of(stream))});
}

}  // namespace heddle::sim::device
