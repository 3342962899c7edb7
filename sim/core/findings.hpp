// Where detectors hand in what they find.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/census.hpp"
#include "sim/base/kind.hpp"
#include "sim/core/sites.hpp"
#include "sim/core/vector_clock.hpp"

namespace heddle::sim {

// One party to a finding. It reads "<who> <what>": "stream 2" "writes 4 bytes in kernel fill".
struct Witness {
  std::string who;
  std::string what;
  SiteId site = SiteId::kNone;
  Epoch when;  // If known. It places the witness on the timeline.
};

struct RawFinding {
  Kind kind = Kind::kCrash;
  std::string message;  // One or two plain sentences, with no address that varies between runs.
  std::vector<Witness> witnesses;  // The most telling first. Their sites tell duplicates apart.
};

// The execution ends here, unless the kind is ignored or every finding is being collected: then
// this returns, and the caller goes on as a real machine would.
void report(RawFinding finding);

// For a finding after which nothing can go on, and for obstacles.
[[noreturn]] void report_and_stop(RawFinding finding);

// Ends the execution as inconclusive. `what` names the call or instruction, as in
// "cudaGraphUpload"; `remedy` says what the user can do, if there is anything particular.
[[noreturn]] void refuse(const std::string& what, const std::string& remedy = "");

// A remark for the report, which fails nothing. Equal ones are folded.
// One with witnesses is background: it is shown beside any finding of the same execution.
void note(const std::string& text, std::vector<Witness> witnesses = {});

// Device memory in use right now; the report gives the peak.
void note_device_bytes(uint64_t bytes);

// How much this execution has seen so far. Whoever sees it adds to it.
Census& census();

}  // namespace heddle::sim
