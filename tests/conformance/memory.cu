// Copies, fills and every way to allocate.
#include <cstdint>

#include "tests/conformance/litmus.hpp"

using namespace litmus;

static auto& device = fixture.device[0];
static auto& other_device = fixture.device[1];
static auto& pinned = fixture.pinned[0];
static auto& other_pinned = fixture.pinned[1];
static auto& pageable = fixture.pageable[0];
static auto& other_pageable = fixture.pageable[1];
static cudaStream_t& stream = fixture.blocking[0];
static cudaStream_t& free_stream = fixture.non_blocking[0];
static const cudaStream_t legacy = cudaStreamLegacy;
constexpr cudaError_t kInvalid = cudaErrorInvalidValue;

__device__ int table[4];

__global__ void load(const volatile int* from, volatile int* to) {
  *to = *from;
}

static void expect_copies(const std::string& label, void* to, const void* from, size_t bytes,
                          Waits plain, Waits async) {
  expect_blocks(label, plain, legacy,
                [=] { return cudaMemcpy(to, from, bytes, cudaMemcpyDefault); });
  expect_blocks(label + ", async", async, stream,
                [=] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
}

LITMUS(memory, copies_block) {
  expect_copies("small upload", device, pageable, kKiB, kAlways, kNot);
  expect_copies("1 MiB upload", device, pageable, kMiB, kAlways, kNot);
  expect_copies("large upload", device, pageable, kBufferBytes, kAlways, kUsually);
  expect_copies("pinned upload", device, pinned, kKiB, kAlways, kNot);
  expect_copies("download", pageable, device, kKiB, kAlways, kUsually);
  expect_copies("pinned download", pinned, device, kKiB, kAlways, kNot);
  expect_copies("on the device", other_device, device, kKiB, kNot, kNot);
  expect_copies("on the host", other_pageable, pageable, kKiB, kAlways, kAlways);
  expect_copies("on the host, pinned", other_pinned, pinned, kKiB, kAlways, kAlways);

  EXPECT_BLOCKS(kAlways, stream, cudaMemcpy(pageable, device, kKiB, cudaMemcpyDeviceToHost));
  EXPECT_BLOCKS(kNot, free_stream, cudaMemcpy(pageable, device, kKiB, cudaMemcpyDeviceToHost));
  EXPECT_BLOCKS(kNot, legacy, cudaMemcpy(pageable, device, 0, cudaMemcpyDeviceToHost));
  EXPECT_BLOCKS(kNot, legacy, cudaMemcpyPeer(other_device, 0, device, 0, kKiB));
  EXPECT_BLOCKS(kAlways, legacy, cudaMemcpy(pinned, device, kKiB, cudaMemcpyDeviceToDevice));
  EXPECT_BLOCKS(kNot, stream,
                cudaMemcpy2DAsync(device, 64, pageable, 32, 32, 8, cudaMemcpyDefault, stream));
  EXPECT_BLOCKS(kUsually, stream,
                cudaMemcpy2DAsync(pageable, 32, device, 64, 32, 8, cudaMemcpyDefault, stream));
  EXPECT_BLOCKS(kAlways, legacy, cudaMemcpyToSymbol(table, pageable, sizeof table));
  EXPECT_BLOCKS(kAlways, legacy, cudaMemcpyFromSymbol(pageable, table, sizeof table));
}

LITMUS(memory, when_bytes_move) {
  const auto read_before_return = [](char* source) {
    auto* word = reinterpret_cast<volatile int*>(source);
    *word = 1;
    start_slow_kernel(stream);
    cudaMemcpyAsync(device, source, sizeof(int), cudaMemcpyHostToDevice, stream);
    *word = 2;
    int value = 0;
    cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
    return value == 1;
  };
  expect_waits("pageable source", kAlways, [&] { return read_before_return(pageable); });
  expect_waits("pinned source", kNot, [&] { return read_before_return(pinned); });

  int round = 0;
  expect_waits("an upload's last word has arrived", kNot, [&] {
    const size_t last = kMiB - sizeof(int);
    *reinterpret_cast<int*>(pageable + last) = ++round;
    cudaMemcpy(device, pageable, kMiB, cudaMemcpyHostToDevice);
    load<<<1, 1, 0, free_stream>>>(reinterpret_cast<int*>(device + last), fixture.flags + 1);
    settle();
    return fixture.flags[1] == round;
  });
}

LITMUS(memory, fills) {
  EXPECT_BLOCKS(kNot, legacy, cudaMemset(device, 0, kMiB));
  EXPECT_BLOCKS(kAlways, legacy, cudaMemset(pinned, 0, kKiB));
  EXPECT_BLOCKS(kNot, stream, cudaMemsetAsync(device, 0, kMiB, stream));
  EXPECT_BLOCKS(kNot, stream, cudaMemsetAsync(pinned, 0, kKiB, stream));
  EXPECT_CODE(cudaMemset(pageable, 0, kKiB), kInvalid);
  EXPECT_CODE(cudaMemset2D(device, 8, 0, 16, 2), kInvalid);
}

LITMUS(memory, bad_copies) {
  char* small = nullptr;
  cudaMalloc(&small, 1000);
  EXPECT_CODE(cudaMemcpy(small, pageable, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  EXPECT_CODE(cudaMemcpy(nullptr, pageable, 4, cudaMemcpyHostToDevice), kInvalid);
  EXPECT_CODE(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  EXPECT_CODE(cudaMemcpy(small, pageable, 1001, cudaMemcpyHostToDevice), kInvalid);
  EXPECT_CODE(cudaMemset(small, 0, 1001), kInvalid);
  EXPECT_CODE(cudaMemcpy(pageable, small, 4, cudaMemcpyHostToDevice), kInvalid);
  EXPECT_CODE(cudaMemcpy(device, small, 4, cudaMemcpyHostToDevice));
  EXPECT_CODE(cudaMemcpy(small, pageable, 4, cudaMemcpyDeviceToHost), kInvalid);
  EXPECT_CODE(cudaMemcpy(small, pinned, 4, cudaMemcpyDeviceToDevice));
  EXPECT_CODE(cudaMemcpy2D(small, 8, pageable, 16, 16, 2, cudaMemcpyHostToDevice),
              cudaErrorInvalidPitchValue);
  EXPECT_CODE(cudaMemcpy2D(small, 8, pageable, 16, 16, 1, cudaMemcpyHostToDevice), kInvalid);
  EXPECT_CODE(cudaMemcpyToSymbol(table, pageable, sizeof table, 4), kInvalid);
  EXPECT_CODE(cudaMemcpyToSymbol(table, pageable, 4, 0, cudaMemcpyDeviceToHost),
              cudaErrorInvalidMemcpyDirection);
  EXPECT_CODE(cudaMemcpyToSymbol(static_cast<const void*>(pageable), pageable, 4),
              cudaErrorInvalidSymbol);
  EXPECT_CODE(cudaFree(small));
}

// Whether `release` waits for a slow kernel, on what `acquire` gave it.
static void expect_release(const std::string& label, Waits expected,
                           const std::function<void(void**)>& acquire,
                           const std::function<cudaError_t(void*)>& release) {
  expect_waits(label, expected, [&] {
    void* memory = nullptr;
    acquire(&memory);
    settle();
    start_slow_kernel(free_stream);
    if (const cudaError_t code = release(memory); code != cudaSuccess) expect_code(label, code);
    return fixture.flags[0] == 1;
  });
}

LITMUS(memory, device_allocations) {
  const auto allocate = [](void** memory) { cudaMalloc(memory, 256); };
  expect_release("cudaFree", kUsually, allocate, cudaFree);
  expect_release("cudaFreeAsync", kNot, allocate,
                 [](void* memory) { return cudaFreeAsync(memory, free_stream); });
  EXPECT_BLOCKS(kNot, free_stream, cudaFree(nullptr));

  char* memory = pageable;
  EXPECT_CODE(cudaMalloc(&memory, 0));
  expect_value("no bytes give null", memory == nullptr, true);
  memory = pageable;
  EXPECT_CODE(cudaMalloc(&memory, kTooLarge), cudaErrorMemoryAllocation);
  expect_value("a failure gives null", memory == nullptr, true);
  EXPECT_CODE(cudaMalloc(static_cast<void**>(nullptr), 4), kInvalid);
  EXPECT_CODE(cudaMalloc(&memory, 4 * kKiB));
  expect_value("alignment", reinterpret_cast<uintptr_t>(memory) % 512, 0);
  EXPECT_CODE(cudaFree(memory + 512), kInvalid);
  EXPECT_CODE(cudaFree(memory));
  EXPECT_CODE(cudaFree(memory), kInvalid);
  EXPECT_CODE(cudaFree(pageable), kInvalid);
  EXPECT_CODE(cudaFree(pinned), kInvalid);

  size_t pitch = 0;
  EXPECT_CODE(cudaMallocPitch(&memory, &pitch, 513, 3));
  expect_value("pitch", pitch, 1024);
  EXPECT_CODE(cudaFree(memory));

  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  cudaMemGetInfo(&before, &total);
  cudaMalloc(&memory, 2 * kMiB + 1);
  cudaMemGetInfo(&after, &total);
  expect_value("cost of 2 MiB and a byte", before - after, 4 * kMiB);
  EXPECT_CODE(cudaFree(memory));
}

LITMUS(memory, host_allocations) {
  expect_release(
      "cudaFreeHost", kUsually, [](void** memory) { cudaMallocHost(memory, 4 * kMiB); },
      cudaFreeHost);
  expect_release(
      "cudaHostUnregister", kUsually,
      [](void** memory) { cudaHostRegister(*memory = other_pageable, kMiB, 0); },
      cudaHostUnregister);

  void* memory = pageable;
  EXPECT_CODE(cudaMallocHost(&memory, 0));
  expect_value("no bytes give null", memory == nullptr, true);
  EXPECT_CODE(cudaFreeHost(nullptr));
  EXPECT_CODE(cudaFreeHost(device), kInvalid);
  EXPECT_CODE(cudaHostGetDevicePointer(&memory, pageable, 0), kInvalid);
  EXPECT_CODE(cudaHostRegister(pinned, kKiB, 0), kInvalid);
  EXPECT_CODE(cudaHostRegister(other_pageable, kMiB, 0));
  EXPECT_CODE(cudaHostRegister(other_pageable, kMiB, 0), cudaErrorHostMemoryAlreadyRegistered);
  EXPECT_CODE(cudaMemcpy(device, other_pageable, 2 * kMiB, cudaMemcpyHostToDevice), kInvalid);
  EXPECT_CODE(cudaHostUnregister(other_pageable + 8), kInvalid);
  EXPECT_CODE(cudaHostUnregister(pinned), kInvalid);
  EXPECT_CODE(cudaFreeHost(other_pageable), kInvalid);
  EXPECT_CODE(cudaHostUnregister(other_pageable));
  EXPECT_CODE(cudaHostUnregister(other_pageable), cudaErrorHostMemoryNotRegistered);

  cudaPointerAttributes attributes;
  EXPECT_CODE(cudaPointerGetAttributes(&attributes, pageable));
  expect_value("pageable", attributes.type, cudaMemoryTypeUnregistered);
  expect_value("its device", attributes.device, cudaInvalidDeviceId);
  expect_value("its host pointer", attributes.hostPointer == pageable, true);
  EXPECT_CODE(cudaPointerGetAttributes(&attributes, pinned + 1));
  expect_value("pinned", attributes.type, cudaMemoryTypeHost);
  EXPECT_CODE(cudaPointerGetAttributes(&attributes, device + 1));
  expect_value("device", attributes.type, cudaMemoryTypeDevice);
  expect_value("its device pointer", attributes.devicePointer == device + 1, true);
}

LITMUS(memory, stream_ordered_allocations) {
  cudaMemPool_t pool = nullptr;
  EXPECT_CODE(cudaDeviceGetDefaultMemPool(&pool, 0));
  const auto reserved = [&] {
    uint64_t bytes = 0;
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes);
    return bytes;
  };
  void* memory = nullptr;
  EXPECT_CODE(cudaMallocAsync(&memory, 1, stream));
  expect_value("reserved for a byte", reserved(), 32 * kMiB);
  EXPECT_CODE(cudaFreeAsync(memory, stream));
  settle();
  expect_value("reserved after a wait", reserved(), 0);
  EXPECT_CODE(cudaMemPoolDestroy(pool), kInvalid);

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 64 * kMiB;
  properties.handleTypes = cudaMemHandleTypePosixFileDescriptor;
  cudaMemPool_t limited = nullptr;
  EXPECT_CODE(cudaMemPoolCreate(&limited, &properties));
  EXPECT_CODE(cudaMallocFromPoolAsync(&memory, 65 * kMiB, limited, stream),
              cudaErrorMemoryAllocation);
  EXPECT_CODE(cudaMallocFromPoolAsync(&memory, 64 * kMiB, limited, stream));
  EXPECT_CODE(cudaMemPoolDestroy(limited));
  EXPECT_CODE(cudaFreeAsync(memory, stream));

  EXPECT_BLOCKS(kNot, stream,
                (cudaMallocAsync(&memory, kMiB, stream), cudaFreeAsync(memory, stream)));
  expect_release(
      "cudaFree", kNot, [](void** block) { cudaMallocAsync(block, kMiB, stream); }, cudaFree);
  EXPECT_CODE(cudaMallocAsync(&memory, 0, stream));
  expect_value("no bytes give null", memory == nullptr, true);
  EXPECT_CODE(cudaFreeAsync(nullptr, stream));
  EXPECT_CODE(cudaFreeAsync(pageable, stream), kInvalid);
  EXPECT_CODE(cudaMallocAsync(&memory, kTooLarge, stream), cudaErrorMemoryAllocation);
}
