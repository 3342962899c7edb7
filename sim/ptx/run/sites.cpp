#include "sim/ptx/run/sites.hpp"

#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

// Recursion can make chains without end. Beyond these limits calls are left out.
constexpr uint32_t kLongestChain = 32;
constexpr size_t kMostChains = 1 << 16;

}  // namespace

const SourceLine* Sites::join(const SourceLine* inner, const SourceLine* call) {
  if (call == nullptr) return inner;
  if (const auto known = chains_.find({inner, call}); known != chains_.end()) {
    return known->second.data();
  }
  if (chains_.size() == kMostChains) return inner;
  std::vector<SourceLine>& chain = chains_[{inner, call}];
  for (; inner != nullptr; inner = inner->inlined_at) chain.push_back(*inner);
  for (SourceLine& link : chain) link.inlined_at = &link == &chain.back() ? call : &link + 1;
  return chain.data();
}

const SourceLine* Sites::call_of(Frame& frame) {
  if (frame.caller == nullptr || frame.called_at != nullptr) return frame.called_at;
  Frame* outer = frame.caller;
  while (outer->depth >= kLongestChain) outer = outer->caller;
  frame.called_at = join(frame.call->source, call_of(*outer));
  return frame.called_at;
}

const SourceLine* Sites::source_of(const Instruction& instruction, Frame& frame) {
  return join(instruction.source, call_of(frame));
}

uint32_t Sites::number_of(const Instruction& access, Frame& frame) {
  const std::pair key(access.site, source_of(access, frame));
  if (const auto known = numbers_.find(key); known != numbers_.end()) return known->second;
  const size_t number = code_.sites.size() + called_.size();
  if (number >> kNumberBits != 0) return access.site;
  called_.push_back({&access, key.second});
  return numbers_[key] = number;
}

Site Sites::operator[](uint32_t number) const {
  if (number >= code_.sites.size()) return called_[number - code_.sites.size()];
  return {code_.sites[number], code_.sites[number]->source};
}

}  // namespace heddle::sim::ptx
