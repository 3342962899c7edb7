// Inside a kernel
HEDDLE_CAUSE(kSharedOutOfBounds, kOutOfBounds, "shared-out-of-bounds", "")
HEDDLE_CAUSE(kLocalOutOfBounds, kOutOfBounds, "local-out-of-bounds", "")
HEDDLE_CAUSE(kArgumentsOutOfBounds, kOutOfBounds, "arguments-out-of-bounds", "")
HEDDLE_CAUSE(kKernelMisaligned, kMisaligned, "kernel-misaligned", "")
HEDDLE_CAUSE(kKernelUndefinedAddress, kUninitialized, "kernel-undefined-address", "")
HEDDLE_CAUSE(kKernelUndefinedBranch, kUninitialized, "kernel-undefined-branch", "")
HEDDLE_CAUSE(kKernelUndefinedResult, kUninitialized, "kernel-undefined-result", "")
HEDDLE_CAUSE(kKernelUndefinedAtomic, kUninitialized, "kernel-undefined-atomic", "")
HEDDLE_CAUSE(kKernelUndefinedArgument, kUninitialized, "kernel-undefined-argument", "")
HEDDLE_CAUSE(kAsyncCopyInFlight, kRace, "async-copy-in-flight",
             "The thread that copies must first commit it and wait for it (cp.async.wait_group, "
             "__pipeline_wait_prior, consumer_wait), and only then meet the others at a barrier.")
HEDDLE_CAUSE(kBulkCopyInFlight, kRace, "bulk-copy-in-flight",
             "The thread that copies must first commit it and wait with cp.async.bulk.wait_group.")
HEDDLE_CAUSE(kTrackedCopyInFlight, kRace, "tracked-copy-in-flight",
             "Wait on the copy's barrier first.")
HEDDLE_CAUSE(kBarrierSkipped, kBarrierDivergence, "barrier-skipped",
             "All of them must reach it, so move it out of the condition.")
HEDDLE_CAUSE(kDifferentBarriers, kBarrierDivergence, "different-barriers",
             "All of them must reach the same one, so move it out of the condition.")
HEDDLE_CAUSE(kLaneNotInMask, kBarrierDivergence, "lane-not-in-mask", "")
HEDDLE_CAUSE(kThreadBlockStuck, kBarrierDivergence, "thread-block-stuck", "")
HEDDLE_CAUSE(kKernelAssertion, kCrash, "kernel-assertion", "")
HEDDLE_CAUSE(kKernelTrap, kCrash, "kernel-trap", "")
HEDDLE_CAUSE(kKernelStackOverflow, kCrash, "kernel-stack-overflow", "")
HEDDLE_CAUSE(kKernelBadFunctionPointer, kCrash, "kernel-bad-function-pointer", "")
HEDDLE_CAUSE(kUnmodelledInstruction, kNotModelled, "unmodelled-instruction",
             "`heddle doctor` lists all such instructions of a program; building for sm_80 avoids "
             "many.")
