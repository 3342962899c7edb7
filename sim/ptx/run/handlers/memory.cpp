// Loads and stores. `Element` is an unsigned integer of the size of one vector element.
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/memory_access.hpp"

namespace heddle::sim::ptx {
namespace {

template <class Element>
void load(Warp& warp, const CheckedLanes& memory, const std::byte* data) {
  for (const Operand& output : memory.access.instruction->outputs()) {
    auto* row = warp.row<detail::Cell<Element>>(output);
    memory.for_each_lane<Element>(
        [row, data](size_t lane, size_t index) { row[lane] = element_at<Element>(data, index); });
    data += sizeof(Element);
  }
}

template <class Element>
void store(Warp& warp, const CheckedLanes& memory, std::byte* data) {
  for (const Operand& input : memory.access.instruction->inputs().subspan(1)) {
    const auto* row = warp.row<detail::Cell<Element>>(input);
    memory.for_each_lane<Element>([row, data](size_t lane, size_t index) {
      element_at<Element>(data, index) = static_cast<Element>(row[lane]);
    });
    data += sizeof(Element);
  }
}

template <class Element>
Handler load_or_store(Op op) {
  return op == Op::kLoad ? fastest<access_memory<load<Element>, Element>>()
                         : fastest<access_memory<store<Element>, Element>>();
}

}  // namespace

Handler memory_handler(const Operation& operation) {
  if (operation.op != Op::kLoad && operation.op != Op::kStore) return nullptr;
  constexpr std::array kBySize = {load_or_store<uint8_t>, load_or_store<uint16_t>,
                                  load_or_store<uint32_t>, load_or_store<uint64_t>};
  return kBySize[std::countr_zero(operation.type.bytes)](operation.op);
}

}  // namespace heddle::sim::ptx
