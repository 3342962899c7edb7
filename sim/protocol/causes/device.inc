// The device
HEDDLE_CAUSE(kDeviceMemoryExhausted, kLimit, "device-memory-exhausted", "")
HEDDLE_CAUSE(kExportTable, kNotModelled, "driver-export-table", "")
