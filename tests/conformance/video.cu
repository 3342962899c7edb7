// The packed intrinsics of CUDA's headers, and the video instructions.
//
// Scalar video instructions are asked only about values that do not overflow. For others, what
// nvcc 13.0 makes of them differs from PTX's definition, which is what Heddle follows.
#include "tests/conformance/digest.hpp"

using namespace litmus;

constexpr int kCases = 512;

// Half of the bytes are at an edge.
static __device__ uint3 operands() {
  uint32_t words[3] = {};
  for (uint32_t byte = 0; byte < 12; ++byte) {
    const uint32_t bits = mixed(threadIdx.x * 12 + byte);
    const uint32_t edge = 0xFF807F00 >> (bits >> 8) % 4 * 8;
    words[byte / 4] = words[byte / 4] << 8 | ((bits >> 31 != 0 ? edge : bits) & 0xFF);
  }
  return {words[0], words[1], words[2]};
}

template <size_t kCount>
static __device__ uint32_t digest_of(const uint32_t (&results)[kCount]) {
  uint32_t digest = 0;
  for (const uint32_t result : results) digest = mixed(digest + result);
  return digest;
}

static __global__ void on_bytes(uint32_t* out) {
  const auto [a, b, c] = operands();
  const uint32_t results[] = {
      __vabs4(a),       __vabsss4(a),       __vadd4(a, b),      __vavgs4(a, b),   __vavgu4(a, b),
      __vhaddu4(a, b),  __vcmpeq4(a, b),    __vcmpges4(a, b),   __vcmpgeu4(a, b), __vcmpgts4(a, b),
      __vcmpgtu4(a, b), __vcmples4(a, b),   __vcmpleu4(a, b),   __vcmplts4(a, b), __vcmpltu4(a, b),
      __vcmpne4(a, b),  __vabsdiffu4(a, b), __vmaxs4(a, b),     __vmaxu4(a, b),   __vmins4(a, b),
      __vminu4(a, b),   __vseteq4(a, b),    __vsetles4(a, b),   __vsetleu4(a, b), __vsetlts4(a, b),
      __vsetltu4(a, b), __vsetges4(a, b),   __vsetgeu4(a, b),   __vsetgts4(a, b), __vsetgtu4(a, b),
      __vsetne4(a, b),  __vsadu4(a, b),     __vsub4(a, b),      __vsubss4(a, b),  __vsubus4(a, b),
      __vneg4(a),       __vnegss4(a),       __vabsdiffs4(a, b), __vsads4(a, b)};
  out[threadIdx.x] = digest_of(results);
}

static __global__ void on_halves(uint32_t* out) {
  const auto [a, b, c] = operands();
  const uint32_t results[] = {
      __vabs2(a),         __vabsss2(a),       __vadd2(a, b),    __vavgs2(a, b),   __vavgu2(a, b),
      __vhaddu2(a, b),    __vcmpeq2(a, b),    __vcmpges2(a, b), __vcmpgeu2(a, b), __vcmpgts2(a, b),
      __vcmpgtu2(a, b),   __vcmples2(a, b),   __vcmpleu2(a, b), __vcmplts2(a, b), __vcmpltu2(a, b),
      __vcmpne2(a, b),    __vabsdiffu2(a, b), __vmaxs2(a, b),   __vmaxu2(a, b),   __vmins2(a, b),
      __vminu2(a, b),     __vseteq2(a, b),    __vsetges2(a, b), __vsetgeu2(a, b), __vsetgts2(a, b),
      __vsetgtu2(a, b),   __vsetles2(a, b),   __vsetleu2(a, b), __vsetlts2(a, b), __vsetltu2(a, b),
      __vsetne2(a, b),    __vsadu2(a, b),     __vsub2(a, b),    __vneg2(a),       __vnegss2(a),
      __vabsdiffs2(a, b), __vsads2(a, b)};
  out[threadIdx.x] = digest_of(results);
}

static __global__ void dynamic_programming(uint32_t* out) {
  const auto [a, b, c] = operands();
  const uint32_t results[] = {uint32_t(__vimax_s32_relu(a, b)),
                              __vimax_s16x2_relu(a, b),
                              uint32_t(__vimin_s32_relu(a, b)),
                              __vimin_s16x2_relu(a, b),
                              uint32_t(__vimax3_s32(a, b, c)),
                              __vimax3_s16x2(a, b, c),
                              __vimax3_u32(a, b, c),
                              __vimax3_u16x2(a, b, c),
                              uint32_t(__vimin3_s32(a, b, c)),
                              __vimin3_s16x2(a, b, c),
                              __vimin3_u32(a, b, c),
                              __vimin3_u16x2(a, b, c),
                              uint32_t(__vimax3_s32_relu(a, b, c)),
                              __vimax3_s16x2_relu(a, b, c),
                              uint32_t(__vimin3_s32_relu(a, b, c)),
                              __vimin3_s16x2_relu(a, b, c),
                              uint32_t(__viaddmax_s32(a, b, c)),
                              __viaddmax_s16x2(a, b, c),
                              __viaddmax_u32(a, b, c),
                              __viaddmax_u16x2(a, b, c),
                              uint32_t(__viaddmin_s32(a, b, c)),
                              __viaddmin_s16x2(a, b, c),
                              __viaddmin_u32(a, b, c),
                              __viaddmin_u16x2(a, b, c),
                              uint32_t(__viaddmax_s32_relu(a, b, c)),
                              __viaddmax_s16x2_relu(a, b, c),
                              uint32_t(__viaddmin_s32_relu(a, b, c)),
                              __viaddmin_s16x2_relu(a, b, c)};
  out[threadIdx.x] = digest_of(results);
}

static __global__ void with_predicates(uint32_t* out) {
  const uint3 all = operands();
  const uint32_t a = all.x, b = all.y;
  bool high = false, low = false;
  const auto with_flags = [&](uint32_t value) { return mixed(value) + 2 * high + low; };
  const uint32_t results[] = {
      with_flags(__vibmax_s32(a, b, &high)),         with_flags(__vibmax_u32(a, b, &high)),
      with_flags(__vibmin_s32(a, b, &high)),         with_flags(__vibmin_u32(a, b, &high)),
      with_flags(__vibmax_s16x2(a, b, &high, &low)), with_flags(__vibmax_u16x2(a, b, &high, &low)),
      with_flags(__vibmin_s16x2(a, b, &high, &low)), with_flags(__vibmin_u16x2(a, b, &high, &low))};
  out[threadIdx.x] = digest_of(results);
}

#define VIDEO(statement)                                                     \
  [](uint32_t first, uint32_t second, uint32_t third) {                      \
    uint32_t result;                                                         \
    asm(statement ";" : "=r"(result) : "r"(first), "r"(second), "r"(third)); \
    return result;                                                           \
  }(a, b, c)

static __global__ void packed_video(uint32_t* out) {
  const auto [a, b, c] = operands();
  const uint32_t results[] = {VIDEO("vadd4.s32.u32.s32.sat %0.b31, %1.b7120, %2.b0356, %3"),
                              VIDEO("vsub4.u32.s32.s32.add %0.b320, %1, %2.b4444, %3"),
                              VIDEO("vavrg4.s32.s32.s32 %0, %1, %2, %3"),
                              VIDEO("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3"),
                              VIDEO("vmin4.u32.s32.u32.sat %0, %1.b0123, %2, %3"),
                              VIDEO("vmax4.s32.s32.u32 %0.b0, %1, %2, %3"),
                              VIDEO("vset4.s32.u32.le.add %0, %1, %2, %3"),
                              VIDEO("vadd2.u32.s32.s32.sat %0.h1, %1.h03, %2.h12, %3"),
                              VIDEO("vsub2.s32.u32.u32.sat %0, %1, %2, %3"),
                              VIDEO("vavrg2.s32.s32.u32.add %0.h0, %1, %2, %3"),
                              VIDEO("vabsdiff2.s32.s32.s32.sat %0, %1, %2.h00, %3"),
                              VIDEO("vmin2.s32.s32.s32.add %0, %1, %2, %3"),
                              VIDEO("vmax2.u32.u32.s32 %0, %1.h31, %2, %3"),
                              VIDEO("vset2.u32.u32.ne %0.h0, %1, %2, %3")};
  out[threadIdx.x] = digest_of(results);
}

static __global__ void scalar_video(uint32_t* out) {
  const auto [a, b, c] = operands();
  const uint32_t results[] = {VIDEO("vadd.s32.s32.s32.sat %0, %1, %2"),
                              VIDEO("vadd.u32.u32.u32 %0.b2, %1.b1, %2.h1, %3"),
                              VIDEO("vsub.u32.u32.u32.sat %0, %1.h0, %2.b3"),
                              VIDEO("vsub.s32.s32.u32.min %0, %1.h1, %2.b0, %3"),
                              VIDEO("vabsdiff.u32.s32.s32.add %0, %1, %2, %3"),
                              VIDEO("vmin.s32.u32.s32.max %0, %1.h0, %2, %3"),
                              VIDEO("vmax.s32.s32.s32 %0.h0, %1.b2, %2.b1, %3"),
                              VIDEO("vshl.u32.u32.u32.wrap.add %0, %1.b1, %2.b0, %3"),
                              VIDEO("vshl.u32.u32.u32.sat.clamp %0, %1.h0, %2.b2"),
                              VIDEO("vshr.s32.s32.u32.clamp %0, %1, %2.b3"),
                              VIDEO("vset.s32.u32.gt.add %0, %1, %2.h1, %3"),
                              VIDEO("vmad.u32.u32.u32 %0, %1.b0, %2.h1, %3"),
                              VIDEO("vmad.s32.s32.s32.sat.shr7 %0, -%1.h0, %2, %3"),
                              VIDEO("vmad.s32.s32.u32.po.shr15 %0, %1, %2.b1, %3"),
                              VIDEO("vmad.s32.s32.s32.sat %0, %1.h1, %2.h0, -%3")};
  out[threadIdx.x] = digest_of(results);
}

static void expect_results(const char* label, void (*kernel)(uint32_t*), uint32_t digest) {
  kernel<<<1, kCases>>>(reinterpret_cast<uint32_t*>(fixture.pinned[0]));
  expect_digest(label, kCases, digest);
}

LITMUS(textures, packed_intrinsics) {
  expect_results("bytes", on_bytes, 0x1A5B2BCE);
  expect_results("halves", on_halves, 0x5901AA0D);
  expect_results("dynamic programming", dynamic_programming, 0xE38A70DB);
  expect_results("with predicates", with_predicates, 0x8243937F);
}

LITMUS(textures, video_instructions) {
  expect_results("packed", packed_video, 0x78B25909);
  expect_results("scalar", scalar_video, 0x6908A465);
}
