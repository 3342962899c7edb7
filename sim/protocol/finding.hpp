// A finding as a detector raises it and a worker sends it: a cause, the parties, and an object.
//
// Code reads only the typed members. The text members are for people, and `heddle` joins them into
// the public heddle::Finding once it has looked up source lines and symbols.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heddle/report.hpp"
#include "sim/base/access.hpp"
#include "sim/base/ids.hpp"
#include "sim/protocol/causes.hpp"

namespace heddle::sim {

// A site in a form that means something outside the worker.
struct Place {
  std::vector<Frame> stack;         // Innermost first. A host frame is a module and an offset.
  std::vector<std::string> labels;  // The NVTX ranges that were open there, outermost first.
};

// How a party bears on a finding.
enum class Role : uint8_t {
  kActs,     // It does what is wrong: either access of a race, a bad call, a fault.
  kWaits,    // It is blocked for good.
  kRuns,     // It keeps going, in a livelock or beside a deadlock.
  kCreated,  // It allocated the object, or began the task.
  kFreed,    // It freed or destroyed the object.
  kContext,  // It only helps to explain.
};

// One agent's part in a finding. It reads "<who> <what>": "stream 2" "writes 4 bytes in kernel f".
struct Party {
  std::string who;
  std::string what;
  SiteId site = SiteId::kNone;
  Epoch when;  // The moment of an act that lies in the past. Unset for the current step.
  Role role = Role::kActs;
  std::optional<AgentId> agent;  // For a thread of a kernel, the stream that runs the kernel.
  std::optional<Access> access;  // If it reads or writes memory.
  std::vector<AgentId> awaited;  // If it waits: the agents that could end the wait, where known.
  Place place;                   // Filled in from `site` when the execution has ended.
};

// What a finding is about.
struct Object {
  enum class Type : uint8_t {
    kNone,
    kBlock,   // Of the heap, a stack, a mapping or the device. `address` is where it begins.
    kGlobal,  // `address` is an offset in `module`. Only `heddle` can look up its name.
    kHandle,  // A stream, event, lock or the like. `address` is the handle's value.
  };

  Type type = Type::kNone;
  Address address = 0;
  std::string module;  // Empty for the executable.
  // For a global: the position in the finding's message at which its name is to be inserted.
  std::optional<uint64_t> name_position;
};

struct RawFinding {
  Cause cause{};
  // One or two plain sentences, with no address that varies between runs. The cause's remedy is
  // added to them.
  std::string message;
  std::vector<Party> parties;  // The most telling first. Their sites tell duplicates apart.
  Object object;

  Kind kind() const { return kind_of(cause); }
};

// Something that went before a finding and may explain it, such as a failed allocation.
struct BackgroundNote {
  std::string message;
  std::vector<Party> parties;
};

// A finding together with the state of the execution at the moment when it was raised.
struct RecordedFinding : RawFinding {
  std::optional<uint64_t> trace_hash;  // None if it is of no particular execution.
  std::vector<Party> last_steps;
  std::vector<BackgroundNote> background;
  std::string output;  // The end of what the execution printed.
};

// The public form of a finding with no parties. Its message ends with the cause's remedy.
inline Finding make_finding(Cause cause, std::string message) {
  const CauseRow& row = row_of(cause);
  if (!row.remedy.empty()) message.append(" ").append(row.remedy);
  return {.kind = std::string(name_of(row.kind)),
          .message = std::move(message),
          .cause = std::string(row.name)};
}

inline bool has_cause(const Finding& finding, Cause cause) {
  return finding.cause == name_of(cause);
}

}  // namespace heddle::sim
