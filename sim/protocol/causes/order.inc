// Races in host memory and inside a kernel
HEDDLE_CAUSE(kHostRace, kRace, "host-race", "")
HEDDLE_CAUSE(kHostFreeRace, kUseAfterFree, "host-free-race", "")
HEDDLE_CAUSE(kKernelRace, kRace, "kernel-race", "")
HEDDLE_CAUSE(kKernelScopeRace, kRace, "kernel-scope-race", "Use the device-wide form.")
HEDDLE_CAUSE(kKernelUnpublishedCopy, kRace, "kernel-unpublished-copy", "")
HEDDLE_CAUSE(kKernelHistoryFull, kLimit, "kernel-history-full", "Use a smaller input, --kernels footprint, or --ignore race.")
