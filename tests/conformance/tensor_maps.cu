// Tensor maps: which the driver accepts, and what copies and reductions do with them.
#include <cstdint>
#include <cuda/ptx>
#include <vector>

#include "tests/conformance/driver_calls.hpp"

using namespace litmus;

namespace {

constexpr int kSharedWords = 512;
constexpr int kGlobalWords = 1 << 15;

enum Direction { kLoad, kStore, kAdd, kMin, kMax, kXor, kIncrement };

// By default, a load of 8 x 4 from 64 x 16 numbers.
struct Copy {
  int type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  unsigned rank = 2;
  size_t skip = 0;  // Bytes before the tensor.
  cuuint64_t extents[6] = {64, 16, 4, 2, 2, 2};
  cuuint64_t strides[5] = {256, 4096, 16384, 32768, 65536};
  cuuint32_t box[6] = {8, 4, 1, 1, 1, 1};
  cuuint32_t steps[6] = {1, 1, 1, 1, 1, 1};
  int swizzle = 0;
  int fill = 0;
  unsigned pixels = 0;  // If it is im2col, with box[0] channels.
  int lower[3] = {};
  int upper[3] = {};

  Direction direction = kLoad;
  int start[5] = {};
  uint16_t offsets[2] = {};
  unsigned tile = 0;  // Bytes from a multiple of 1,024.
};

CUresult encode(CUtensorMap& map, const Copy& copy) {
  const auto type = static_cast<CUtensorMapDataType>(copy.type);
  const auto swizzle = static_cast<CUtensorMapSwizzle>(copy.swizzle);
  const auto fill = static_cast<CUtensorMapFloatOOBfill>(copy.fill);
  void* address = fixture.device[0] + copy.skip;
  if (copy.pixels == 0) {
    return DRIVER(cuTensorMapEncodeTiled)(&map, type, copy.rank, address, copy.extents,
                                          copy.strides, copy.box, copy.steps, {}, swizzle, {},
                                          fill);
  }
  return DRIVER(cuTensorMapEncodeIm2col)(&map, type, copy.rank, address, copy.extents, copy.strides,
                                         copy.lower, copy.upper, copy.box[0], copy.pixels,
                                         copy.steps, {}, swizzle, {}, fill);
}

#define TENSOR(statement)                                                                          \
  asm volatile(statement                                                                           \
               :                                                                                   \
               : "r"(tile), "l"(&map), "r"(barrier), "r"(copy.start[0]), "r"(copy.start[1]),       \
                 "r"(copy.start[2]), "r"(copy.start[3]), "r"(copy.start[4]), "h"(copy.offsets[0]), \
                 "h"(copy.offsets[1])                                                              \
               : "memory")
#define LOAD(form, start, rest)                                  \
  TENSOR("cp.async.bulk.tensor." form                            \
         ".shared::cluster.global.mbarrier::complete_tx::bytes " \
         "[%0], [%1, {" start "}], [%2]" rest ";")
#define WRITE(opcode, form)                                     \
  TENSOR(opcode ".async.bulk.tensor.2d.global.shared::cta" form \
                ".bulk_group [%1, {%3, %4}], "                  \
                "[%0];")

__global__ void run_copy(const __grid_constant__ CUtensorMap map, Copy copy, unsigned bytes,
                         uint32_t* words) {
  __shared__ alignas(1024) uint32_t shared[kSharedWords];
  __shared__ uint64_t full;
  for (int index = 0; index < kSharedWords; ++index) shared[index] = words[index];
  cuda::ptx::mbarrier_init(&full, 1);
  cuda::ptx::fence_proxy_async();
  const auto tile = static_cast<uint32_t>(__cvta_generic_to_shared(shared) + copy.tile);
  const auto barrier = static_cast<uint32_t>(__cvta_generic_to_shared(&full));
  if (copy.direction == kLoad) {
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cta,
                                         cuda::ptx::space_shared, &full, bytes);
    if (copy.rank == 1) LOAD("1d", "%3", "");
    if (copy.rank == 2) LOAD("2d", "%3, %4", "");
    if (copy.rank == 3) LOAD("3d", "%3, %4, %5", "");
    if (copy.rank == 4) LOAD("4d.im2col", "%3, %4, %5, %6", ", {%8, %9}");
    if (copy.rank == 5) LOAD("5d", "%3, %4, %5, %6, %7", "");
    while (!cuda::ptx::mbarrier_try_wait_parity(&full, 0)) continue;
  }
  if (copy.direction == kStore) WRITE("cp", "");
  if (copy.direction == kAdd) WRITE("cp.reduce", ".add");
  if (copy.direction == kMin) WRITE("cp.reduce", ".min");
  if (copy.direction == kMax) WRITE("cp.reduce", ".max");
  if (copy.direction == kXor) WRITE("cp.reduce", ".xor");
  if (copy.direction == kIncrement) WRITE("cp.reduce", ".inc");
  cuda::ptx::cp_async_bulk_commit_group();
  cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
  for (int index = 0; index < kSharedWords; ++index) words[index] = shared[index];
}

// Both memories start with awkward floats, and go on with scrambled bits.
std::vector<uint32_t> words_from(std::vector<uint32_t> words, size_t count) {
  while (words.size() < count) words.push_back((words.size() + count) * 2'654'435'761U);
  return words;
}

// A hash of the memory that the copy writes.
uint32_t outcome_of(const Copy& copy, unsigned bytes) {
  static const auto global = words_from(
      {0x3f801000, 0x3f803000, 0x7f7fffff, 0x7f800001, 0xffc12345, 1, 0x80401000, 0x80000000},
      kGlobalWords);
  static const auto shared = words_from(
      {0x7fc00001, 0x33800000, 0x7f7fffff, 0x3f800000, 0x7e003c00, 1, 0x00400000, 0x00008000},
      kSharedWords);
  CUtensorMap map;
  expect_value("encoding", encode(map, copy), CUDA_SUCCESS);
  cudaMemcpy(fixture.device[0], global.data(), kGlobalWords * 4, cudaMemcpyDefault);
  cudaMemcpy(fixture.device[1], shared.data(), kSharedWords * 4, cudaMemcpyDefault);
  run_copy<<<1, 1>>>(map, copy, bytes, reinterpret_cast<uint32_t*>(fixture.device[1]));
  std::vector<uint32_t> words(copy.direction == kLoad ? kSharedWords : 2048);
  EXPECT_CODE(cudaMemcpy(words.data(), fixture.device[copy.direction == kLoad ? 1 : 0],
                         words.size() * 4, cudaMemcpyDefault));
  uint32_t hash = 0;
  for (const uint32_t word : words) hash = ((hash << 5 | hash >> 27) ^ word) * 16'777'619;
  return hash;
}

}  // namespace

// The last arguments change the default copy, which is `c`.
#define CHANGED(...) \
  [] {               \
    Copy c;          \
    __VA_ARGS__;     \
    return c;        \
  }()
#define EXPECT_MAP(expected, ...) \
  expect_value(#__VA_ARGS__, encode(map, CHANGED(__VA_ARGS__)), CUDA_##expected)
#define EXPECT_COPY(hash, bytes, ...) \
  expect_value(#__VA_ARGS__, outcome_of(CHANGED(__VA_ARGS__), bytes), hash)
#define IM2COL c.rank = 4, c.box[0] = 4, c.pixels = 16, c.extents[1] = 4, c.extents[2] = 3

LITMUS(tensor_maps, encoding) {
  CUtensorMap map;
  EXPECT_MAP(SUCCESS, c.skip = 16, c.swizzle = 3);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.skip = 8);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.rank = 0);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.rank = 6);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.type = 13, c.box[0] = c.extents[0] = 128);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.extents[1] = 0);
  EXPECT_MAP(SUCCESS, c.extents[1] = 1ULL << 32);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.extents[1] = (1ULL << 32) + 1);
  EXPECT_MAP(SUCCESS, c.strides[0] = 0);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.strides[0] = 264);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.strides[0] = 1ULL << 40);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.box[0] = 6);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.box[1] = 0);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.box[1] = 257);
  EXPECT_MAP(SUCCESS, c.box[0] = 256, c.box[1] = 228);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.box[0] = 256, c.box[1] = 229);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.steps[0] = 0);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.steps[1] = 9);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.swizzle = 1, c.box[0] = 12);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.swizzle = 4);
  EXPECT_MAP(ERROR_INVALID_VALUE, c.fill = 1);
  EXPECT_MAP(ERROR_INVALID_VALUE, IM2COL, c.rank = 2);
  EXPECT_MAP(ERROR_INVALID_VALUE, IM2COL, c.pixels = 1025);
  EXPECT_MAP(SUCCESS, IM2COL, c.lower[0] = -128, c.lower[1] = 2);
  EXPECT_MAP(ERROR_INVALID_VALUE, IM2COL, c.lower[0] = -129);
  EXPECT_MAP(ERROR_INVALID_VALUE, IM2COL, c.lower[1] = 3);
  EXPECT_MAP(SUCCESS, c.rank = 5);
  EXPECT_DRIVER(SUCCESS, cuTensorMapReplaceAddress, &map, fixture.device[1] + 16);
  EXPECT_DRIVER(ERROR_INVALID_VALUE, cuTensorMapReplaceAddress, &map, fixture.device[1] + 8);
  EXPECT_DRIVER(ERROR_INVALID_VALUE, cuTensorMapReplaceAddress, &map, nullptr);
}

LITMUS(tensor_maps, loads) {
  EXPECT_COPY(0x63bd7fa3, 128, c.start[0] = 60, c.start[1] = 14);
  EXPECT_COPY(0x11eef5be, 128, c.start[0] = -4, c.start[1] = -1);
  EXPECT_COPY(0xd524a739, 128, c.extents[0] = 5);
  EXPECT_COPY(0x8fcd55c9, 64, c.type = 0, c.box[0] = 16, c.extents[0] = 5);
  EXPECT_COPY(0xfa6cbd06, 96, c.steps[1] = 3, c.box[1] = 7, c.start[1] = -1);
  EXPECT_COPY(0xc62851ae, 128, c.steps[0] = 2);
  EXPECT_COPY(0x68de00f9, 32, c.rank = 1, c.start[0] = 4);
  EXPECT_COPY(0x8df49590, 384, c.rank = 3, c.box[2] = 3, c.start[2] = 2);
  EXPECT_COPY(0x95d4f04c, 1024, c.rank = 5, c.box[2] = c.box[3] = c.box[4] = 2, c.start[3] = 1);
  EXPECT_COPY(0x91f2f265, 320, c.swizzle = 1, c.box[1] = 10);
  EXPECT_COPY(0xecf7f820, 640, c.swizzle = 2, c.box[0] = 16, c.box[1] = 10);
  EXPECT_COPY(0x95b16a00, 1152, c.swizzle = 3, c.box[0] = 32, c.box[1] = 9, c.tile = 384);
  EXPECT_COPY(0xa58cdaaa, 480, c.swizzle = 3, c.box[0] = 12, c.box[1] = 10);
  EXPECT_COPY(0xd4b98f24, 64, c.type = 9, c.fill = 1, c.extents[0] = 3);
  EXPECT_COPY(0xf9127560, 256, c.type = 8, c.fill = 1, c.extents[0] = 3);
  EXPECT_COPY(0x0cb8b094, 128, c.type = 11, c.fill = 1, c.extents[0] = 7);
  EXPECT_COPY(0x13d09cd3, 128, c.type = 12);
  EXPECT_COPY(0x52329ed5, 256, IM2COL, c.start[1] = c.start[2] = 1);
  EXPECT_COPY(0x32367b7f, 256, IM2COL, c.lower[0] = c.upper[0] = c.start[1] = -1, c.offsets[0] = 2);
  EXPECT_COPY(0xbcb1b0ad, 256, IM2COL, c.steps[1] = c.steps[2] = 2, c.start[1] = 1,
              c.offsets[1] = 1);
}

LITMUS(tensor_maps, stores) {
  EXPECT_COPY(0x51442aa1, 0, c.direction = kStore, c.start[0] = 60, c.start[1] = 14);
  // A row is clipped only to 16 bytes.
  EXPECT_COPY(0x1028b71a, 0, c.direction = kStore, c.extents[0] = 5);
  EXPECT_COPY(0x6aa0cccf, 0, c.direction = kStore, c.steps[1] = 2);
  EXPECT_COPY(0x7e4eae01, 0, c.direction = kStore, c.swizzle = 3, c.box[1] = 10);
  EXPECT_COPY(0x1028b71a, 0, c.direction = kStore, c.type = 11);
}

LITMUS(tensor_maps, reductions) {
  EXPECT_COPY(0xb2774a45, 0, c.direction = kAdd, c.extents[0] = 5);
  EXPECT_COPY(0x36f8c4af, 0, c.direction = kAdd, c.type = 4);
  EXPECT_COPY(0x25b05251, 0, c.direction = kAdd, c.type = 6, c.box[0] = 16);
  EXPECT_COPY(0x24c0426c, 0, c.direction = kAdd, c.type = 7);
  EXPECT_COPY(0xd688905c, 0, c.direction = kAdd, c.type = 8);
  EXPECT_COPY(0x3ef0102d, 0, c.direction = kAdd, c.type = 9, c.box[0] = 16);
  EXPECT_COPY(0xe04d3d96, 0, c.direction = kAdd, c.type = 10);
  EXPECT_COPY(0x2b7c0788, 0, c.direction = kMin, c.type = 3);
  EXPECT_COPY(0x248cd578, 0, c.direction = kMin, c.type = 5);
  EXPECT_COPY(0x8f8ea289, 0, c.direction = kMin, c.type = 6, c.box[0] = 16);
  EXPECT_COPY(0xf9e52cd2, 0, c.direction = kMax, c.type = 9, c.box[0] = 16);
  EXPECT_COPY(0xee37924b, 0, c.direction = kXor, c.type = 4);
  EXPECT_COPY(0x27848820, 0, c.direction = kIncrement);
}

LITMUS(tensor_copy_between_chunks, stops_the_kernel) {
  CUtensorMap map;
  const Copy copy = CHANGED(c.start[0] = 1);
  encode(map, copy);
  run_copy<<<1, 1>>>(map, copy, 128, reinterpret_cast<uint32_t*>(fixture.device[1]));
  EXPECT_CODE(cudaDeviceSynchronize(), cudaErrorIllegalInstruction);
}
