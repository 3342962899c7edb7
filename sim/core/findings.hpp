// Where detectors hand in what they find. protocol/finding.hpp says what a finding holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/sites.hpp"
#include "sim/order/vector_clock.hpp"
#include "sim/protocol/finding.hpp"
#include "sim/protocol/statistics.hpp"

namespace heddle::sim {

class Agent;

// `agent` as a party to a finding: party(thread, Role::kWaits, "waits for a mutex", site).
Party party(const Agent& agent, Role role, std::string what, SiteId site);

// The execution ends here, unless the kind is ignored or every finding is being collected: then
// this returns, and the caller goes on as a real machine would.
void report(RawFinding finding);

// For a finding after which nothing can go on, and for obstacles.
[[noreturn]] void report_and_stop(RawFinding finding);

// Ends the execution as inconclusive. `what` names the call or instruction, as in
// "cudaGraphUpload"; `remedy` says what the user can do, if there is anything particular.
[[noreturn]] void refuse(const std::string& what, const std::string& remedy = "");
// The same with a cause of its own, whose row gives the remedy.
[[noreturn]] void refuse(Cause cause, const std::string& what);

// A remark for the report, which fails nothing. Equal ones are folded.
// One with parties is background: it is shown beside any finding of the same execution.
void note(const std::string& text, std::vector<Party> parties = {});

// Device memory in use right now; the report gives the peak.
void note_device_bytes(uint64_t bytes);

// The counts of threads, launches and so on in this execution. The models add to them.
Statistics& statistics();

}  // namespace heddle::sim
