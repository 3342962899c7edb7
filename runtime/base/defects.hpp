// Switches that put historical mistakes back, to show that Heddle finds them.
//
// A defect is a few lines at the place where the mistake lived; search for its name. It changes
// behaviour and reports nothing. Without HEDDLE_DEFECTS, as in the plain library, `planted` is
// constant false and the compiler drops those lines.
#pragma once

#include <array>
#include <string_view>

namespace heddle::runtime {

enum class Defect {
  kNone,
  kSkipCompletion,
  kLoopKeepsRecords,
  kWorkspaceInt32,
  kExitWithoutDrain,
  kTraceCycle,
  kWaitOnWorker,
  kDuplicateVariable,
  kReadAfterRelease,
  kUndeclaredWorkspace,
  kWriteDeclaredRead,
  kMissingStreamWait,
  kEarlyReuse,
  kImpatientOom,
  kUnpaddedWorkspace,
  kStaleWorkspace,
  kUnorderedPush,
  kSkipDeletion,
};

#ifdef HEDDLE_DEFECTS

struct NamedDefect {
  std::string_view name;
  Defect defect;
};

inline constexpr auto kDefects = std::to_array<NamedDefect>({
    {"skip-completion", Defect::kSkipCompletion},
    {"loop-keeps-records", Defect::kLoopKeepsRecords},
    {"workspace-int32", Defect::kWorkspaceInt32},
    {"exit-without-drain", Defect::kExitWithoutDrain},
    {"trace-cycle", Defect::kTraceCycle},
    {"wait-on-worker", Defect::kWaitOnWorker},
    {"duplicate-variable", Defect::kDuplicateVariable},
    {"read-after-release", Defect::kReadAfterRelease},
    {"undeclared-workspace", Defect::kUndeclaredWorkspace},
    {"write-declared-read", Defect::kWriteDeclaredRead},
    {"missing-stream-wait", Defect::kMissingStreamWait},
    {"early-reuse", Defect::kEarlyReuse},
    {"impatient-oom", Defect::kImpatientOom},
    {"unpadded-workspace", Defect::kUnpaddedWorkspace},
    {"stale-workspace", Defect::kStaleWorkspace},
    {"unordered-push", Defect::kUnorderedPush},
    {"skip-deletion", Defect::kSkipDeletion},
});

// Set it only while no runtime exists.
inline Defect planted_defect = Defect::kNone;

inline bool planted(Defect defect) {
  return planted_defect == defect;
}

#else

constexpr bool planted(Defect /*defect*/) {
  return false;
}

#endif

}  // namespace heddle::runtime
