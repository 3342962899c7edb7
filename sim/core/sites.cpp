#include "sim/core/sites.hpp"

#include <unwind.h>

#include <algorithm>

#include "sim/process/modules.hpp"

namespace heddle::sim {
namespace {

constexpr size_t kMaxFrames = 48;

struct Walk {
  Sites::KnownCallers known_callers = nullptr;
  Range own = own_module();
  Address stack_pointer = 0;
  bool repeatable = true;
  Sites::Stack stack;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  std::vector<Address>& frames = walk.stack.frames;
  int interrupted = 0;
  Address address = _Unwind_GetIPInfo(context, &interrupted);
  const auto* slot = reinterpret_cast<const Address*>(_Unwind_GetCFA(context)) - 1;
  if (address == 0 || (walk.repeatable && reinterpret_cast<Address>(slot) < walk.stack_pointer &&
                       walk.own.contains(address))) {
    return _URC_NO_REASON;
  }
  walk.repeatable = walk.repeatable && interrupted == 0 && *slot == address;
  walk.stack.slots.emplace_back(slot, address);
  if (interrupted != 0) {
    frames.clear();  // What came before is the signal's delivery.
    ++address;       // Like a return address, it should lie past the start of its instruction.
  }
  if (walk.own.contains(address)) return _URC_NO_REASON;
  frames.push_back(address);
  const bool is_enough =
      frames.size() == kMaxFrames || (walk.known_callers != nullptr && walk.known_callers(address));
  return is_enough ? _URC_END_OF_STACK : _URC_NO_REASON;
}

Frame host_frame(Address return_address, std::span<const LoadedModule> modules) {
  for (const LoadedModule& module : modules) {
    if (module.extent.contains(return_address)) {
      return {.module = module.path, .offset = return_address - module.bias};
    }
  }
  return {};
}

}  // namespace

// Unwinding takes microseconds, and loops come here with the same stack again and again. It is the
// same if it is as deep and every return address is still where it was.
SiteId Sites::unwind(bool stop_early) {
  constexpr size_t kMostAtOneDepth = 16;
  const auto depth = reinterpret_cast<Address>(__builtin_frame_address(0));
  std::vector<Stack>& known = stacks_[depth + (stop_early ? 1 : 0)];
  auto stack = std::ranges::find_if(known, [](const Stack& candidate) {
    return std::ranges::all_of(candidate.slots,
                               [](const auto& slot) { return *slot.first == slot.second; });
  });
  Walk walk{.known_callers = stop_early ? known_callers_ : nullptr, .stack_pointer = depth};
  if (stack == known.end()) {
    _Unwind_Backtrace(visit_frame, &walk);
    if (!walk.repeatable) return site_of(walk.stack, stop_early);
    if (known.size() == kMostAtOneDepth) known.erase(known.begin());
    stack = known.insert(known.end(), std::move(walk.stack));
  }
  return site_of(*stack, stop_early);
}

SiteId Sites::site_of(Stack& stack, bool stop_early) {
  if (stack.frames.empty()) return SiteId::kNone;
  const bool asks = stop_early && known_callers_ != nullptr;
  const SiteId outer =
      asks ? known_callers_(stack.frames.back()).value_or(SiteId::kNone) : SiteId::kNone;
  if (stack.site != SiteId::kNone && stack.outer == outer) return stack.site;
  stack.site = stack.outer = outer;
  for (size_t index = stack.frames.size(); index-- > 0;) {
    stack.site = call(stack.site, stack.frames[index]);
  }
  return stack.site;
}

SiteId Sites::call(SiteId caller, Address return_address) {
  const auto [entry, is_new] =
      calls_.try_emplace({caller, return_address}, static_cast<SiteId>(nodes_.size()));
  if (is_new) nodes_.push_back({.caller = caller, .return_address = return_address});
  return entry->second;
}

SiteId Sites::source(SiteId caller, std::string_view function, std::string_view file, int line) {
  if (!detailed_) return SiteId::kNone;
  return add_source(caller, {std::string(function), std::string(file), line});
}

SiteId Sites::label(SiteId site, std::string_view name) {
  if (!detailed_) return SiteId::kNone;
  return add_source(site, {.function = std::string(name), .is_label = true});
}

SiteId Sites::add_source(SiteId caller, Source source) {
  const auto [entry, is_new] =
      source_sites_.try_emplace({caller, source}, static_cast<SiteId>(nodes_.size()));
  if (is_new) {
    nodes_.push_back({.caller = caller, .source = static_cast<uint32_t>(sources_.size())});
    sources_.push_back(std::move(source));
  }
  return entry->second;
}

Place Sites::place_of(SiteId site, std::span<const LoadedModule> modules) const {
  const Range own = own_module();
  Place place;
  for (; site != SiteId::kNone && place.stack.size() < kMaxFrames; site = caller_of(site)) {
    const Node& node = nodes_[static_cast<size_t>(site)];
    if (node.return_address != 0) {
      if (own.contains(node.return_address)) continue;
      place.stack.push_back(host_frame(node.return_address, modules));
    } else if (const Source& source = sources_[node.source]; source.is_label) {
      place.labels.insert(place.labels.begin(), source.function);
    } else {
      place.stack.push_back(
          {.function = source.function, .file = source.file, .line = source.line});
    }
  }
  return place;
}

}  // namespace heddle::sim
