// Call stacks, each named by one small number.
//
// Exploring takes no stacks: an execution that finds something is run again, in detail, and only
// then are sites real. So a site must never steer a choice or decide whether there is a finding,
// unless it comes from `always_here`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/base/address_table.hpp"
#include "sim/protocol/finding.hpp"

namespace heddle::sim {

struct LoadedModule;

class Sites {
 public:
  bool detailed() const { return detailed_; }
  void set_detailed(bool detailed) { detailed_ = detailed; }

  // The program's stack on the running thread, if this execution is detailed.
  SiteId here() { return detailed_ ? unwind(true) : SiteId::kNone; }
  // The same in every execution. Takes microseconds.
  SiteId always_here() { return unwind(false); }

  // Code with probes announces its calls, so `here` can stop unwinding at the first frame in it.
  // The function gives the callers of a frame that returns to such code, and otherwise nothing.
  using KnownCallers = std::optional<SiteId> (*)(Address return_address);
  void set_known_callers(KnownCallers known) { known_callers_ = known; }

  // `caller` with one more frame inside it.
  SiteId call(SiteId caller, Address return_address);
  // The same for a frame known by its source, as device code is. Nothing unless detailed.
  SiteId source(SiteId caller, std::string_view function, std::string_view file, int line);
  // `site` inside one more named range of the program, as NVTX marks them. Nothing unless detailed.
  SiteId label(SiteId site, std::string_view name);

  SiteId caller_of(SiteId site) const { return nodes_[static_cast<size_t>(site)].caller; }
  Address address_of(SiteId site) const { return nodes_[static_cast<size_t>(site)].return_address; }
  Place place_of(SiteId site, std::span<const LoadedModule> modules) const;

  // A stack that has been unwound before.
  struct Stack {
    std::vector<std::pair<const Address*, Address>> slots;  // Each return address, and its place.
    std::vector<Address> frames;                            // The program's, innermost first.
    SiteId outer = SiteId::kNone;
    SiteId site = SiteId::kNone;
  };

 private:
  // A frame known by its source, or a label, whose name is then in `function`.
  struct Source {
    std::string function;  // Mangled or not.
    std::string file;
    int line = 0;
    bool is_label = false;

    bool operator<(const Source& other) const {
      return std::tie(line, function, file, is_label) <
             std::tie(other.line, other.function, other.file, other.is_label);
    }
  };
  struct Node {
    SiteId caller = SiteId::kNone;
    uint32_t source = 0;  // Index in `sources_`, if there is no return address.
    Address return_address = 0;
  };
  struct CallHash {
    size_t operator()(const std::pair<SiteId, Address>& call) const {
      return call.second * 31 + static_cast<size_t>(call.first);
    }
  };

  SiteId add_source(SiteId caller, Source source);
  SiteId unwind(bool stop_early);
  SiteId site_of(Stack& stack, bool stop_early);

  bool detailed_ = true;
  KnownCallers known_callers_ = nullptr;
  std::vector<Node> nodes_{1};
  std::vector<Source> sources_;
  AddressTable<std::vector<Stack>> stacks_;  // By depth.
  std::unordered_map<std::pair<SiteId, Address>, SiteId, CallHash> calls_;
  std::map<std::pair<SiteId, Source>, SiteId> source_sites_;
};

}  // namespace heddle::sim
