#include "sim/ptx/global_memory.hpp"

#include "sim/ptx/machine.hpp"

namespace heddle::sim::ptx {

void GlobalMemory::forget() {
  windows_ = {};
  oldest_ = {};
}

const Window* GlobalMemory::resolve(Warp& warp, const Instruction& instruction, uint32_t lane,
                                    Range range, Access access) {
  Window window{Range::sized(kGridWorkspace, workspace_.size()), workspace_.data()};
  if (!window.range.contains(range.begin) || !window.range.contains(range)) {
    window = warp.grid.environment->resolve(range, access, warp.origin(instruction, lane));
  }
  if (window.data == nullptr) {
    warp.grid.halt(warp, instruction, kIllegalAddress);
    return nullptr;
  }
  size_t& oldest = oldest_[writes(access)];
  return &(windows_[writes(access)][oldest++ % kRemembered] = window);
}

}  // namespace heddle::sim::ptx
