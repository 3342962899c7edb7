#include "sim/core/sites.hpp"

#include <unwind.h>

#include <array>

#include "sim/core/modules.hpp"

namespace heddle::sim {
namespace {

constexpr size_t kMaxFrames = 48;

struct Walk {
  Sites::KnownCallers known_callers = nullptr;
  Range own = own_module();
  std::array<Address, kMaxFrames> frames{};
  size_t count = 0;
  SiteId outer = SiteId::kNone;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  int interrupted = 0;
  Address address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0 || walk.own.contains(address)) return _URC_NO_REASON;
  if (interrupted != 0) {
    walk.count = 0;  // What came before is the signal's delivery.
    ++address;       // Like a return address, it should lie past the start of its instruction.
  }
  walk.frames[walk.count++] = address;
  if (walk.known_callers != nullptr) {
    if (const std::optional<SiteId> callers = walk.known_callers(address)) {
      walk.outer = *callers;
      return _URC_END_OF_STACK;
    }
  }
  return walk.count == kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

SiteId Sites::unwind(bool stop_early) {
  Walk walk{.known_callers = stop_early ? known_callers_ : nullptr};
  _Unwind_Backtrace(visit_frame, &walk);
  SiteId site = walk.outer;
  while (walk.count > 0) site = call(site, walk.frames[--walk.count]);
  return site;
}

SiteId Sites::call(SiteId caller, Address return_address) {
  const auto [entry, is_new] =
      calls_.try_emplace({caller, return_address}, static_cast<SiteId>(nodes_.size()));
  if (is_new) nodes_.push_back({.caller = caller, .return_address = return_address});
  return entry->second;
}

SiteId Sites::source(SiteId caller, std::string_view function, std::string_view file, int line) {
  if (!detailed_) return SiteId::kNone;
  const auto [entry, is_new] = source_sites_.try_emplace(
      {caller, std::string(function), std::string(file), line}, static_cast<SiteId>(nodes_.size()));
  if (is_new) {
    nodes_.push_back({.caller = caller, .source = static_cast<uint32_t>(sources_.size())});
    sources_.push_back({0, std::string(function), std::string(file), line});
  }
  return entry->second;
}

std::vector<RawFrame> Sites::frames(SiteId site) const {
  const Range own = own_module();
  std::vector<RawFrame> result;
  for (; site != SiteId::kNone && result.size() < kMaxFrames; site = caller_of(site)) {
    const Node& node = nodes_[static_cast<size_t>(site)];
    if (node.return_address == 0) {
      result.push_back(sources_[node.source]);
    } else if (!own.contains(node.return_address)) {
      result.push_back({.return_address = node.return_address});
    }
  }
  return result;
}

}  // namespace heddle::sim
