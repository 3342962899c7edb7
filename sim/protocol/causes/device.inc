// The device: races and lifetimes
HEDDLE_CAUSE(kDeviceRace, kRace, "device-race", "")
HEDDLE_CAUSE(kDeviceUseBeforeAllocation, kRace, "device-use-before-allocation", "")
HEDDLE_CAUSE(kDeviceUseAfterFree, kUseAfterFree, "device-use-after-free", "")
HEDDLE_CAUSE(kPoolUseAfterReturn, kUseAfterFree, "pool-use-after-return", "")
HEDDLE_CAUSE(kDeviceFreeWhileInUse, kUseAfterFree, "device-free-while-in-use", "")
HEDDLE_CAUSE(kDeviceDoubleFree, kUseAfterFree, "device-double-free", "")

// The device: bounds, values and sizes
HEDDLE_CAUSE(kDeviceOverrun, kOutOfBounds, "device-overrun", "")
HEDDLE_CAUSE(kDeviceNullPointer, kOutOfBounds, "device-null-pointer", "")
HEDDLE_CAUSE(kDeviceTouchesHostMemory, kOutOfBounds, "device-touches-host-memory",
             "A device cannot touch the host's ordinary memory.")
HEDDLE_CAUSE(kDeviceUnmappedAddress, kOutOfBounds, "device-unmapped-address", "")
HEDDLE_CAUSE(kPoolAccessBetweenBlocks, kOutOfBounds, "pool-access-between-blocks", "")
HEDDLE_CAUSE(kNoPeerAccess, kOutOfBounds, "no-peer-access", "")
HEDDLE_CAUSE(kUninitializedOperand, kUninitialized, "uninitialized-operand", "")
HEDDLE_CAUSE(kUninitializedDownload, kUninitialized, "uninitialized-download", "")
HEDDLE_CAUSE(kDeviceSizeOverflow, kSizeOverflow, "device-size-overflow", "")

// The device: leaks
HEDDLE_CAUSE(kDeviceMemoryUnreachable, kLeak, "device-memory-unreachable", "")
HEDDLE_CAUSE(kPoolNotEmpty, kLeak, "pool-not-empty", "")
HEDDLE_CAUSE(kDeviceMemoryGrows, kLeak, "device-memory-grows", "")

// The device: calls whose effect CUDA leaves undefined
HEDDLE_CAUSE(kDeviceFreeOfUnknownPointer, kApiMisuse, "device-free-of-unknown-pointer", "")
HEDDLE_CAUSE(kDeviceFreeOfInteriorPointer, kApiMisuse, "device-free-of-interior-pointer", "")
HEDDLE_CAUSE(kDeviceMismatchedFree, kApiMisuse, "device-mismatched-free", "")
HEDDLE_CAUSE(kGraphMemoryNotAllocated, kApiMisuse, "graph-memory-not-allocated", "")
HEDDLE_CAUSE(kDeviceHeapInvalidFree, kApiMisuse, "device-heap-invalid-free", "")
HEDDLE_CAUSE(kPoolBlocksOverlap, kApiMisuse, "pool-blocks-overlap", "")
HEDDLE_CAUSE(kPoolUnknownBlock, kApiMisuse, "pool-unknown-block", "")
HEDDLE_CAUSE(kCopyWrongDirection, kApiMisuse, "copy-wrong-direction", "")
HEDDLE_CAUSE(kDeviceCopyOverlaps, kApiMisuse, "device-copy-overlaps", "")
HEDDLE_CAUSE(kFillOfHostMemory, kApiMisuse, "fill-of-host-memory", "")
HEDDLE_CAUSE(kCallInHostFunction, kApiMisuse, "call-in-host-function",
             "Hand the work to another thread.")
HEDDLE_CAUSE(kDestroyedHandle, kApiMisuse, "destroyed-handle", "")
HEDDLE_CAUSE(kUnknownHandle, kApiMisuse, "unknown-handle", "")
HEDDLE_CAUSE(kUncheckedLaunchError, kApiMisuse, "unchecked-launch-error", "")

// The device: obstacles
HEDDLE_CAUSE(kDeviceMemoryExhausted, kLimit, "device-memory-exhausted", "")
HEDDLE_CAUSE(kDeviceAddressesExhausted, kLimit, "device-addresses-exhausted",
             "Check a shorter run.")
HEDDLE_CAUSE(kExportTable, kNotModelled, "driver-export-table",
             "The program, or one of its libraries, has the CUDA runtime linked in statically. "
             "Build it with `heddle nvcc`, or `-cudart shared`; of NVIDIA's libraries only cuBLAS "
             "and cuDNN can be used.")
HEDDLE_CAUSE(kFootprintUndecided, kNotModelled, "footprint-undecided",
             "Use --kernels run, with smaller inputs if need be.")
HEDDLE_CAUSE(kModuleNotLoadable, kNotModelled, "module-not-loadable", "")
HEDDLE_CAUSE(kModuleOfMachineCode, kNotModelled, "module-of-machine-code",
             "Load PTX, or a fat binary that holds some.")
HEDDLE_CAUSE(kSymbolWithoutPtx, kNotModelled, "symbol-without-ptx",
             "Build with `heddle nvcc`, which keeps PTX for all device code.")
HEDDLE_CAUSE(kAliasedMapping, kNotModelled, "aliased-mapping",
             "Once cuMemMap has mapped it again, use only the new addresses.")
HEDDLE_CAUSE(kMachineChanged, kNotModelled, "machine-changed",
             "Make the first CUDA call inside heddle::check, or give --device-memory and --devices "
             "to `heddle test`.")
