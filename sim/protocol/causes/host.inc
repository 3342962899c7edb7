// The host
HEDDLE_CAUSE(kExitStatus, kCrash, "exit-status", "")
HEDDLE_CAUSE(kStalled, kLimit, "stalled", "")
